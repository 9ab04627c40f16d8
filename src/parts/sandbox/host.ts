import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { delimiter, isAbsolute, join } from 'node:path'
import { SetupError } from '../../base/errors.ts'
import { writeTree } from '../../base/files/disk.ts'
import { findProgram } from '../../base/files/paths.ts'
import { END_MARKED } from './end-marked.ts'
import { KEEPER_LOOP, KeptSandbox, keeperReady } from './kept.ts'
import { layOutFolders } from './layers.ts'
import { cleanEnvironment, launchers, type Runtimes, runtimeVersions } from './runtimes.ts'
import type { Sandbox, SandboxContents, SandboxProvider } from './sandbox.ts'
import { inScratchFolder } from './scratch.ts'

/** No isolation: only a temporary workspace and HOME, and a clean environment. */
export function startHost(runtimes: Runtimes, searchPath: string): SandboxProvider {
  if (process.platform === 'win32') {
    throw new SetupError('The host sandbox needs a POSIX shell. On Windows, run Vitest in WSL 2.')
  }
  return {
    name: 'host',
    isolated: false,
    sharesLoopback: true,
    usesLayerFolders: true,
    identity: { name: 'host', ...runtimeVersions(runtimes) },
    python: runtimes.python?.executable ?? null,
    create: (contents) =>
      inScratchFolder((scratch) => create(scratch, contents, runtimes, searchPath)),
  }
}

async function create(
  scratch: string,
  contents: SandboxContents,
  runtimes: Runtimes,
  searchPath: string,
): Promise<Sandbox> {
  const at = (name: string) => join(scratch, name)
  const files = await layOutFolders(scratch, contents)
  writeTree(at('bin'), launchers(runtimes))

  const mark = randomUUID()
  const keeper = spawn('/bin/sh', ['-c', `${KEEPER_LOOP}\n${END_MARKED}`, 'sh', mark], {
    cwd: '/',
    env: { PATH: '/usr/bin:/bin' },
    detached: true,
  })
  await keeperReady(keeper)
  const system = [...searchPath.split(delimiter).filter(isAbsolute), '/usr/bin', '/bin']
  const folders = { launchers: at('bin'), home: at('home'), tmp: files.tmp, system }
  return new KeptSandbox({
    keeper,
    files,
    workspace: at('workspace'),
    support: at('support'),
    shell: [findProgram('bash', system.join(delimiter)) ?? '/bin/sh'],
    env: { ...cleanEnvironment(runtimes, folders), TRIAL_SANDBOX: mark },
  })
}
