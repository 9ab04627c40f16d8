import { closeSync, existsSync, openSync, readFileSync, readSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { z } from 'zod'
import { SetupError } from '../../../base/errors.ts'
import { findProgram, isFolder, isWithin } from '../../../base/files/paths.ts'
import { parseJson } from '../../../base/lines.ts'
import type { Program } from '../backend.ts'

/** A copy of a program on the host. */
export interface Installation {
  /** The file to run, behind any links. */
  file: string
  /** The file or folder that holds all it needs. */
  home: string
  /** For a Node script, the versions of Node that it runs on. */
  nodeRange: string | undefined
}

const names = z.record(z.string(), z.string()).catch({})
const manifestSchema = z.object({
  name: z.string().optional(),
  bin: names,
  engines: names,
  dependencies: names,
  optionalDependencies: names,
})

/** The user's `path`, else the project's own copy, else the first on PATH. */
export function findInstallation(program: Program, root: string, searchPath: string): Installation {
  const { name, path } = program
  const inProject = join(root, 'node_modules/.bin')
  const found = path ?? findProgram(name, inProject) ?? findProgram(name, searchPath)
  if (!found) {
    throw new SetupError(
      `There is no ${name} in the project or on PATH. Install it with "npm install -g ${program.package}", or give its path.`,
    )
  }
  if (!existsSync(found) || isFolder(found)) {
    throw new SetupError(`There is no program at ${found}. Give the path of the ${name} file.`)
  }
  const file = realpathSync(behindShim(found, program))
  const script = /^#!.*\bnode\b/.test(firstLine(file)) || /\.[cm]?js$/.test(file)
  const folder = packageOf(file, program.package)
  const own = [root, homedir()].filter(existsSync).map((place) => realpathSync(place))
  const whole = folder && script && !own.some((place) => isWithin(place, folder))
  return {
    file,
    home: whole ? withDependencies(folder) : file,
    nodeRange: script ? ((folder && manifestOf(folder)?.engines.node) ?? '*') : undefined,
  }
}

/** pnpm puts shell scripts in `.bin`, where npm puts links. */
function behindShim(path: string, program: Program): string {
  const folder = join(dirname(path), '..', program.package)
  const entry = basename(dirname(path)) === '.bin' && manifestOf(folder)?.bin[program.name]
  return entry ? join(folder, entry) : path
}

function packageOf(path: string, name: string): string | undefined {
  const folder = dirname(path)
  if (folder === path) return undefined
  return manifestOf(folder)?.name === name ? folder : packageOf(folder, name)
}

/** A global package holds its dependencies. Elsewhere they lie beside it. */
function withDependencies(folder: string): string {
  const manifest = manifestOf(folder)
  const needed = Object.keys({ ...manifest?.dependencies, ...manifest?.optionalDependencies })
  const innermost = folder.replace(/(.*\/node_modules)\/.*/, '$1')
  const outside = (name: string) =>
    !existsSync(join(folder, 'node_modules', name)) && existsSync(join(innermost, name))
  return needed.some(outside) ? folder.replace(/(\/node_modules)\/.*/, '$1') : folder
}

function manifestOf(folder: string) {
  const path = join(folder, 'package.json')
  if (!existsSync(path)) return undefined
  return manifestSchema.safeParse(parseJson(readFileSync(path, 'utf8'))).data
}

function firstLine(file: string): string {
  const start = Buffer.alloc(200)
  const fd = openSync(file, 'r')
  try {
    return start.toString('latin1', 0, readSync(fd, start)).split('\n')[0] ?? ''
  } finally {
    closeSync(fd)
  }
}
