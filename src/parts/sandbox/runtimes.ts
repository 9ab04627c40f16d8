import { realpathSync } from 'node:fs'
import { dirname } from 'node:path'
import { findProgram } from '../../base/files/paths.ts'
import { type Entry, fileEntry, type Tree } from '../../base/files/tree.ts'
import { runProgram } from '../../base/program.ts'
import { quote } from '../../base/shell.ts'

interface Python {
  /** The interpreter itself, behind any pyenv shim, but still inside its virtualenv. */
  executable: string
  /** Major and minor. */
  version: string
  prefixes: string[]
  /** The folders that hold the standard library and installed packages. */
  libraries: string[]
  /** The folder where `pip install --user` has put packages, if it has. */
  userBase: string | null
}

/** The Node and Python that the user runs. */
export interface Runtimes {
  node: string
  python: Python | null
}

const DESCRIBE_PYTHON = `
import sys
del sys.path[0]
import json, os, site, sysconfig
user = site.ENABLE_USER_SITE and os.path.isdir(site.getusersitepackages())
in_venv = sys.prefix != sys.base_prefix
print(json.dumps({
    "executable": sys.executable if in_venv else os.path.realpath(sys.executable),
    "version": "%d.%d" % sys.version_info[:2],
    "prefixes": [sys.prefix, sys.base_prefix],
    "libraries": [sysconfig.get_path("stdlib")] + ([site.getusersitepackages()] if user else []),
    "userBase": site.getuserbase() if user else None,
}))`

/** `root` is where Python is asked, so that a `.python-version` there counts. */
export async function findRuntimes(root: string, env: NodeJS.ProcessEnv): Promise<Runtimes> {
  return { node: realpathSync(process.execPath), python: await findPython(root, env) }
}

async function findPython(cwd: string, env: NodeJS.ProcessEnv): Promise<Python | null> {
  for (const name of ['python3', 'python']) {
    const program = findProgram(name, env.PATH ?? '')
    if (!program) continue
    try {
      const options = { cwd, env, timeout: 30_000 }
      const { stdout } = await runProgram(program, ['-c', DESCRIBE_PYTHON], options)
      return JSON.parse(stdout) as Python
    } catch {
      // A shim with no version behind it, or Python 2.
    }
  }
  return null
}

/** Versions that differ only in their patch level don't call for new trials. */
export function runtimeVersions({ python }: Runtimes): Record<string, string | null> {
  return { node: process.versions.node.split('.')[0] ?? null, python: python?.version ?? null }
}

/** Files for a folder that goes first on PATH, so that these two win over any other copy. */
export function launchers({ node, python }: Runtimes): Tree {
  const tree = new Map<string, Entry>()
  tree.set('node', { type: 'link', target: node })
  if (python) {
    // Through a link, Python would lose track of its virtualenv.
    const script = fileEntry(`#!/bin/sh\nexec ${quote(python.executable)} "$@"\n`, true)
    tree.set('python3', script).set('python', script)
  }
  return tree
}

/** What commands get in every kind of sandbox. */
export const BASE_ENV = {
  LANG: 'C.UTF-8',
  TERM: 'dumb',
  // Bytecode is trusted by size and second, so a quick edit could run stale code.
  PYTHONDONTWRITEBYTECODE: '1',
}

/** A sandbox's whole environment. Of the host's variables, it holds none. */
export function cleanEnvironment(
  { node, python }: Runtimes,
  folders: { launchers: string; home: string; tmp: string; system: string[] },
): Record<string, string> {
  const own = [python?.executable, node].flatMap((program) => (program ? dirname(program) : []))
  const path = [folders.launchers, ...own.filter((bin) => !folders.system.includes(bin))]
  return {
    PATH: [...new Set([...path, ...folders.system])].join(':'),
    HOME: folders.home,
    TMPDIR: folders.tmp,
    ...BASE_ENV,
    ...(python?.userBase && { PYTHONUSERBASE: python.userBase }),
  }
}
