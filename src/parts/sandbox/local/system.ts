import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { isWithin } from '../../../base/files/paths.ts'
import type { Runtimes } from '../runtimes.ts'

export interface LocalOptions {
  /** The project, which no sandbox may see. */
  root: string
  runtimes: Runtimes
  /** The user's PATH, on which bubblewrap is looked for. */
  searchPath: string
  /** Takes the way of macOS on Linux too. */
  throughRuntime?: boolean
}

export const SYSTEM_PATH = [
  '/usr/local/bin',
  '/usr/bin',
  '/bin',
  '/usr/local/sbin',
  '/usr/sbin',
  '/sbin',
]

/** What every sandbox sees of the host, read-only and at unchanged paths. */
export interface SystemView {
  paths: string[]
  /** Symbolic links to make again, by path. */
  links: Map<string, string>
}

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32']
// The part of /etc that programs need and that says nothing about the user.
const ETC = /^(alternatives|ld\.so\.cache|ld-musl-.*|os-release|protocols|services|java-.*)$/
// Debian's mvn starts from these. Its settings.xml can hold passwords, and stays out.
const MAVEN = ['/etc/maven/m2.conf', '/etc/maven/logging']
// A program from one of these loads its libraries from all over it.
const PACKAGE_STORES = ['/nix/store', '/gnu/store', '/home/linuxbrew/.linuxbrew', '/snap']
// Never a whole prefix: `python -m venv .` makes the project itself one.
const PREFIX_PARTS = ['bin', 'include', 'lib', 'lib64', 'libexec', 'pyvenv.cfg']

export function systemView({ node, python }: Runtimes): SystemView {
  const links = new Map<string, string>()
  const paths = new Set<string>()
  for (const path of SYSTEM.filter(existsSync)) {
    if (isLink(path)) links.set(path, readlinkSync(path))
    else paths.add(path)
  }
  for (const name of readdirSync('/etc')) if (ETC.test(name)) paths.add(join('/etc', name))
  for (const path of MAVEN) paths.add(path)

  const programs = [node, ...(python ? linkChain(python.executable) : [])]
  const prefixes = [...programs.map((path) => dirname(dirname(path))), ...(python?.prefixes ?? [])]
  const personal = ['/', homedir(), join(homedir(), '.local')]
  const wanted = [
    ...PACKAGE_STORES.filter((store) => programs.some((path) => isWithin(path, store))),
    ...prefixes
      .filter((prefix) => !personal.includes(prefix))
      .flatMap((prefix) => PREFIX_PARTS.map((part) => join(prefix, part))),
    ...(python?.libraries ?? []),
  ]
  const shown = (path: string) => [...SYSTEM, ...paths].some((other) => isWithin(path, other))
  for (const path of wanted) if (!shown(path)) paths.add(path)
  // A program that stands among the user's own files comes alone.
  for (const program of programs.filter((path) => !shown(path))) {
    if (isLink(program)) links.set(program, realpathSync(program))
    else paths.add(program)
  }
  return { paths: [...paths].filter(existsSync), links }
}

function isLink(path: string): boolean {
  return lstatSync(path).isSymbolicLink()
}

/** A path, and each one that it leads through to the real file. */
function linkChain(path: string): string[] {
  if (!isLink(path)) return [path, realpathSync(path)]
  return [path, ...linkChain(resolve(realpathSync(dirname(path)), readlinkSync(path)))]
}
