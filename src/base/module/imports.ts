import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { init, parse } from 'es-module-lexer'
import { createJiti } from 'jiti'
import { hashBytes, hashData } from '../hash.ts'

const SCRIPT = /\.[cm]?[jt]sx?$/
const REQUIRE = /\brequire\(\s*(['"])([^'"]+)\1\s*\)/g
export const PACKAGE = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/

/** Hashes a module with all that it imports: the user's files by content, packages by version. */
export const hashModule = async (entry: string) => hashData([...(await hashesOf(entry)).values()])

/** The module, and the files of the user's that it imports. */
export const ownFilesOf = async (entry: string) =>
  [...(await hashesOf(entry)).keys()].filter((path) => !PACKAGE.test(path))

/** The names of the packages that one file imports. Call it after `ownFilesOf`, which readies the lexer. */
export function packagesImportedBy(path: string): string[] {
  const specifiers = SCRIPT.test(path) ? specifiersIn(readFileSync(path, 'utf8')) : []
  return specifiers.flatMap((one) => /^(@[^/]+\/)?\w[\w.-]*(?=\/|$)/.exec(one)?.[0] ?? [])
}

async function hashesOf(entry: string): Promise<Map<string, string>> {
  await init()
  const jiti = createJiti(entry)
  const hashes = new Map<string, string>()

  function visit(path: string): void {
    if (hashes.has(path)) return
    const manifest = join(PACKAGE.exec(path)?.[0] ?? path, 'package.json')
    if (existsSync(manifest)) {
      const { name, version } = JSON.parse(readFileSync(manifest, 'utf8')) as Record<string, string>
      hashes.set(path, `${name}@${version}`)
      if (path !== entry) return
    }
    const bytes = readFileSync(path)
    hashes.set(path, hashBytes(bytes))
    for (const specifier of SCRIPT.test(path) ? specifiersIn(bytes.toString()) : []) {
      const url = jiti.esmResolve(specifier, { parentURL: path, try: true })
      const file = url?.startsWith('file:') && fileURLToPath(url)
      if (file && existsSync(file)) visit(realpathSync(file))
    }
  }

  visit(entry)
  return hashes
}

function specifiersIn(source: string): string[] {
  const required = [...source.matchAll(REQUIRE)].flatMap((match) => match[2] ?? [])
  try {
    const imported = parse(source)[0].flatMap((found) =>
      'typeOnly' in found && found.typeOnly ? [] : (found.specifier ?? []),
    )
    return [...imported, ...required]
  } catch {
    // Loading the module gives the better message.
    return required
  }
}
