// Finds a developer's tool on the host, with the files that it needs in order to run.

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { SetupError } from '../../../base/errors.ts'
import { findProgram } from '../../../base/files/paths.ts'
import { runProgram } from '../../../base/program.ts'
import type { BackendContext } from '../backend.ts'
import { findInstallation } from '../program/installation.ts'
import { installAdvice } from './known.ts'

export interface HostTool {
  /** The files to put on PATH, by the name that they get there. */
  programs: Record<string, string>
  mounts: string[]
  env?: Record<string, string>
}

// Never a whole prefix, since one such as ~/.cargo also holds the user's tokens.
const PREFIX_PARTS = ['bin', 'include', 'lib', 'lib64', 'libexec', 'share', 'pyvenv.cfg']
const SHARED_PREFIXES = ['/', '/usr', '/usr/local']
const VERSION_MANAGER = /\/\.?(asdf|mise|pyenv|goenv|jenv|nodenv|volta)\/(shims|bin)\//
const MAX_SCRIPT_BYTES = 2 ** 16

export async function findTool(name: string, context: BackendContext): Promise<HostTool> {
  const file = await locate(name, context)
  if (name === 'go') {
    const root = await ask(file, ['env', 'GOROOT'], context)
    return { programs: programsIn(join(root, 'bin'), 'go', 'gofmt'), mounts: [root] }
  }
  if (name === 'cargo') return findRust(file, context)
  if (name === 'mvn') return findMaven(file, context)
  if (!realpathSync(file).includes('/node_modules/')) {
    const real = realpathSync(file)
    return { programs: { [name]: real }, mounts: partsOf(real, context) }
  }
  const owner = /.*\/node_modules\/((@[^/]+\/)?[^/]+)/.exec(realpathSync(file))?.[1] ?? name
  const program = { name, package: owner === '.bin' ? name : owner, testedVersion: '', path: file }
  const installed = findInstallation(program, context.root, '')
  const home = installed.file.replace(/(.*\/node_modules\/(@[^/]+\/)?[^/]+).*/, '$1')
  return { programs: { [name]: installed.file }, mounts: [installed.home, home] }
}

/** rustup's own `cargo` only starts the one of a toolchain. */
async function findRust(cargo: string, context: BackendContext): Promise<HostTool> {
  const root = await ask(await locate('rustc', context), ['--print', 'sysroot'], context)
  const names = ['cargo', 'rustc', 'rustdoc', 'rustfmt', 'cargo-fmt', 'cargo-clippy']
  const programs = { cargo: realpathSync(cargo), ...programsIn(join(root, 'bin'), ...names) }
  return { programs, mounts: Object.values(programs).flatMap((file) => partsOf(file, context)) }
}

async function findMaven(mvn: string, context: BackendContext): Promise<HostTool> {
  const told = await ask(mvn, ['--batch-mode', '--version'], context)
  const home = /^Maven home: (.+)/m.exec(told)?.[1] ?? dirname(dirname(realpathSync(mvn)))
  const java = /, runtime: (.+)/.exec(told)?.[1]?.replace(/\/jre$/, '') ?? '/usr'
  return {
    programs: { mvn: join(home, 'bin/mvn'), ...programsIn(join(java, 'bin'), 'java', 'javac') },
    mounts: [home, java, '/etc/maven', '/etc/ssl/certs/java'].filter(
      (path) => existsSync(path) && !SHARED_PREFIXES.includes(path),
    ),
    env: { JAVA_HOME: java },
  }
}

/** A version manager's shim needs the user's home, so the program behind it is taken. */
async function locate(name: string, context: BackendContext): Promise<string> {
  const searchPath = context.env.PATH ?? ''
  const found = findProgram(name, searchPath)
  if (!found)
    throw new SetupError(`The task needs ${name}, which is not on PATH. ${installAdvice(name)}`)
  const manager = findProgram(VERSION_MANAGER.exec(found)?.[1] ?? '', searchPath)
  return manager ? ask(manager, ['which', name], context) : found
}

/** What a program in some `bin` folder loads, and the same for the interpreter of a script. */
function partsOf(file: string, context: BackendContext): string[] {
  const prefix = dirname(dirname(file))
  const shared = [...SHARED_PREFIXES, context.root, homedir(), join(homedir(), '.local')]
  const isAlone = basename(dirname(file)) !== 'bin' || shared.includes(prefix)
  const own = isAlone ? [file] : PREFIX_PARTS.map((part) => join(prefix, part)).filter(existsSync)
  const script = statSync(file).size < MAX_SCRIPT_BYTES ? readFileSync(file, 'latin1') : ''
  const python = /^#!(\/\S*\/python[\d.]*)\s/.exec(script)?.[1]
  return python && existsSync(python) ? [...own, ...partsOf(realpathSync(python), context)] : own
}

function programsIn(folder: string, ...names: string[]): Record<string, string> {
  const paths = names.map((name) => [name, join(folder, name)] as const)
  return Object.fromEntries(paths.filter(([, path]) => existsSync(path)))
}

async function ask(file: string, args: string[], { root, env, signal }: BackendContext) {
  try {
    // The project is where the user's own choice of a version applies.
    const options = {
      cwd: root,
      env: { ...env, GOTOOLCHAIN: 'local' },
      cancelSignal: signal,
      timeout: 60_000,
    }
    return (await runProgram(file, args, options)).stdout.trim()
  } catch (error) {
    signal.throwIfAborted()
    const result = String(Object(error).stderr ?? '').trim()
    throw new SetupError(
      `"${file} ${args.join(' ')}" fails on this machine. Mend that first.\n${result}`,
    )
  }
}
