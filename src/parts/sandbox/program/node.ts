import { existsSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, dirname, isAbsolute, join } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import { globSync } from 'tinyglobby'
import { SetupError } from '../../../base/errors.ts'
import { runProgram } from '../../../base/program.ts'
import type { Program } from '../backend.ts'

// Where nvm, fnm, Volta, asdf and mise keep their versions.
const MANAGED = [
  '.nvm/versions/node/*',
  '.local/share/fnm/node-versions/*/installation',
  '.volta/tools/image/node/*',
  '.asdf/installs/nodejs/*',
  '.local/share/mise/installs/node/*',
]

/** A Node on the host that a script runs on: the user's choice, else ours, else another. */
export async function nodeFor(
  program: Program,
  file: string,
  range: string,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  if (!program.node && satisfies(process.version, range)) return realpathSync(process.execPath)
  for (const candidate of program.node ? [program.node] : others(file, env)) {
    const node = await describe(candidate, env)
    if (node && satisfies(node.version, range)) return node.path
    if (!program.node) continue
    throw new SetupError(
      node
        ? `${program.name} needs Node ${range}, and ${candidate} is ${node.version}. Give another as its node.`
        : `${candidate} does not run as Node. Give the path of the node program.`,
    )
  }
  throw new SetupError(
    `${program.name} needs Node ${range}, and Vitest runs on ${process.version}. Install such a Node beside yours, and give its path as the agent's node.`,
  )
}

/** What a sandbox must show for a Node to run. One from conda keeps its libraries beside it. */
export function partsOfNode(node: string): string[] {
  const prefix = dirname(dirname(node))
  const shared = ['/', '/usr', '/usr/local', homedir(), join(homedir(), '.local')]
  return [node, ...(shared.includes(prefix) ? [] : [join(prefix, 'lib')])].filter(existsSync)
}

function others(file: string, env: NodeJS.ProcessEnv): string[] {
  const prefix = /^(.*?)\/lib\/node_modules\//.exec(file)?.[1]
  const options = { cwd: env.HOME, absolute: true, dot: true, onlyDirectories: true }
  const managed = env.HOME ? globSync(MANAGED, { ...options, expandDirectories: false }) : []
  const folders = [
    ...(prefix ? [join(prefix, 'bin')] : []),
    ...(env.PATH ?? '').split(delimiter).filter(isAbsolute),
    ...managed.sort().map((folder) => join(folder, 'bin')),
  ]
  return folders.map((folder) => join(folder, 'node')).filter(existsSync)
}

/** Asked of the program, since it may be a version manager's shim. */
async function describe(node: string, { HOME, PATH }: NodeJS.ProcessEnv) {
  const args = ['-p', 'process.version + process.execPath']
  try {
    const options = { env: { HOME, PATH }, timeout: 30_000 }
    const { stdout } = await runProgram(node, args, options)
    const [, version, path] = /^(v[^/]+)(.*)/.exec(stdout) ?? []
    return version && path ? { version, path: realpathSync(path) } : undefined
  } catch {
    return undefined
  }
}
