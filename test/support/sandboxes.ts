import { onTestFinished } from 'vitest'
import { findProgram } from '../../src/base/files/paths.ts'
import { treeOf } from '../../src/base/files/tree.ts'
import { startHost } from '../../src/parts/sandbox/host.ts'
import { bubblewrap } from '../../src/parts/sandbox/local/bubblewrap.ts'
import { localProvider } from '../../src/parts/sandbox/local/provider.ts'
import { runtimeProvider } from '../../src/parts/sandbox/local/runtime.ts'
import { unshare } from '../../src/parts/sandbox/local/unshare.ts'
import { findRuntimes } from '../../src/parts/sandbox/runtimes.ts'
import { repository } from './folders.ts'
import { need } from './programs.ts'

const searchPath = process.env.PATH
const usualRuntimes = await findRuntimes(repository, { PATH: searchPath, HOME: process.env.HOME })

/** The provider for `host`, or for `local` made by `unshare`, `bwrap` or `sandbox-runtime`. */
export function provider(context, way, { runtimes = usualRuntimes, root = repository } = {}) {
  if (way === 'host') return startHost(runtimes, searchPath)
  const tool = way === 'unshare' ? way : 'bwrap'
  const program = findProgram(tool, searchPath)
  need(context, tool, program)
  if (way === 'sandbox-runtime') return runtimeProvider({ root, runtimes, searchPath })
  const namespaces = way === 'bwrap' ? bubblewrap(program, 'setpriv') : unshare(program)
  return localProvider(namespaces, { root, runtimes, searchPath })
}

/** A sandbox that is closed when the test ends. */
export async function open(sandboxes, contents = {}) {
  const sandbox = await sandboxes.create({ workspace: treeOf({}), ...contents })
  onTestFinished(() => sandbox.close())
  return sandbox
}

/** A provider from a backend that is closed when the test ends. `start` makes the backend. */
export async function provided(start, settings, { env = {}, needs = {}, onWork = () => {} } = {}) {
  const { signal } = new AbortController()
  const backend = await start(
    { root: repository, env: { PATH: searchPath, ...env }, signal, onWork },
    settings,
  )
  onTestFinished(() => backend.close?.())
  return backend.provide({ network: false, ...needs })
}
