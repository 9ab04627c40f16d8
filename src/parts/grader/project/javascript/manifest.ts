// Reads a repository's package.json files, and finds the packages of a monorepo.
import picomatch from 'picomatch'
import { parseDocument } from 'yaml'
import { z } from 'zod'
import { isInstalled } from '../../../../base/files/installed.ts'
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { parseJson } from '../../../../base/lines.ts'
import { inFolder } from '../folders.ts'

const table = z.record(z.string(), z.unknown()).catch({})
const globs = z.array(z.string())
const packagesSchema = z.object({ packages: globs }).transform(({ packages }) => packages)

const manifestSchema = z.looseObject({
  name: z.string().optional().catch(undefined),
  version: z.string().optional().catch(undefined),
  config: table,
  scripts: table,
  dependencies: table,
  devDependencies: table,
  optionalDependencies: table,
  workspaces: globs.or(packagesSchema).catch([]),
  packageManager: z.string().catch(''),
})

export type Manifest = z.infer<typeof manifestSchema>

/** Undefined where the text is no JSON object. Like npm, it accepts a byte order mark. */
export function parseManifest(text: string): Record<string, unknown> | undefined {
  const data = parseJson(text.replace(/^\uFEFF/, ''))
  return data?.constructor === Object ? (data as Record<string, unknown>) : undefined
}

export function manifestIn(tree: Tree, folder: string): Manifest | undefined {
  const data = parseManifest(textAt(tree, inFolder(folder, 'package.json')) ?? '')
  return manifestSchema.safeParse(data).data
}

export function dependenciesIn(tree: Tree, folder: string): string[] {
  const { dependencies, devDependencies, optionalDependencies } = manifestIn(tree, folder) ?? {}
  return Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies })
}

/** The folders of the packages that `folder` lists as its workspaces, from the root. */
export function workspacesOf(tree: Tree, folder: string): string[] {
  const pnpm = parseDocument(textAt(tree, inFolder(folder, 'pnpm-workspace.yaml')) ?? '').toJS()
  const listed = packagesSchema.safeParse(pnpm).data ?? manifestIn(tree, folder)?.workspaces ?? []
  if (listed.length === 0) return []
  const manifests = (negated: boolean) =>
    listed
      .filter((glob) => glob.startsWith('!') === negated)
      .map((glob) => inFolder(folder, `${glob.replace(/^!/, '')}/package.json`))
  const isListed = picomatch(manifests(false), { ignore: manifests(true) })
  return [...tree.keys()]
    .filter((path) => path.endsWith('/package.json') && !isInstalled(path) && isListed(path))
    .map((path) => path.replace(/\/package\.json$/, ''))
    .filter((member) => member !== folder)
    .sort()
}
