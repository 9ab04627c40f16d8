import { spawn } from 'node:child_process'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { homedir, tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import type { SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime'
import { SetupError } from '../../../base/errors.ts'
import { writeTree } from '../../../base/files/disk.ts'
import { packageFile } from '../../../base/files/package.ts'
import { findProgram, isWithin } from '../../../base/files/paths.ts'
import { fileEntry } from '../../../base/files/tree.ts'
import { quote } from '../../../base/shell.ts'
import { CHANNEL_SCRIPT } from '../channel.ts'
import { CLOSE_INHERITED, keeperReady } from '../kept.ts'
import { layOutFolders } from '../layers.ts'
import { probe } from '../probe.ts'
import { cleanEnvironment, launchers, runtimeVersions } from '../runtimes.ts'
import type { Sandbox, SandboxContents, SandboxProvider } from '../sandbox.ts'
import { inScratchFolder } from '../scratch.ts'
import { ResidentSandbox } from './resident.ts'
import { type LocalOptions, SYSTEM_PATH, systemView } from './system.ts'

const SHELL = '/bin/bash'
// Where people keep files, beside the project, their home and their temporary folder.
const PERSONAL = [
  '/Users',
  '/Volumes',
  '/home',
  '/root',
  '/mnt',
  '/media',
  '/tmp',
  '/var/tmp',
  '/var/folders',
]
const MAC = process.platform === 'darwin'

/** Seatbelt on macOS, through Anthropic's sandbox-runtime. On Linux that uses bubblewrap. */
export function runtimeProvider(options: LocalOptions): SandboxProvider {
  const { runtimes } = options
  return {
    name: 'local',
    isolated: true,
    identity: { name: 'local', way: 'sandbox-runtime', ...runtimeVersions(runtimes) },
    python: runtimes.python?.executable ?? null,
    sharesLoopback: MAC,
    usesLayerFolders: true,
    create: (contents) => inScratchFolder((scratch) => create(scratch, contents, options)),
  }
}

/** Its rules deny by pattern, so it is seen to work on this project's path before it is trusted. */
export async function checkHidden(
  provider: SandboxProvider,
  { root }: LocalOptions,
): Promise<void> {
  const files = readdirSync(root, { withFileTypes: true }).filter((entry) => entry.isFile())
  const paths = files
    .filter(({ name }) => name !== 'pyvenv.cfg')
    .map(({ name }) => quote(join(root, name)))
  const run = `for file in ${paths.join(' ')}; do head -c 1 "$file" >/dev/null && exit 1; done; exit 0`
  const { code } = await probe(provider, run)
  if (code === 0) return
  throw new SetupError(
    `The local sandbox can't hide ${root}. Move the project into your home folder, or use docker.`,
  )
}

async function create(
  scratch: string,
  contents: SandboxContents,
  options: LocalOptions,
): Promise<Sandbox> {
  const { runtimes, searchPath } = options
  const at = (name: string) => join(scratch, name)
  const files = await layOutFolders(scratch, contents)
  writeTree(
    at('bin'),
    new Map(launchers(runtimes)).set(
      'resident.mjs',
      fileEntry(packageFile('runners/resident.mjs')),
    ),
  )

  const { SandboxManager } = await import('@anthropic-ai/sandbox-runtime')
  // Without `initialize` there is no proxy, so a list of domains closes the network altogether.
  // The gateway's relay and the agent's own servers need the loopback.
  const network = {
    ...(contents.network ? {} : { allowedDomains: [], deniedDomains: [] }),
    allowLocalBinding: true,
    allowUnixSockets: [scratch, files.tmp],
  }
  const bwrapPath = findProgram('bwrap', searchPath)
  const config = {
    network,
    filesystem: filesystem(scratch, files.tmp, contents, options),
    allowPty: true,
    bwrapPath,
  }
  SandboxManager.updateConfig(config as SandboxRuntimeConfig)
  const resident = [
    runtimes.node,
    at('bin/resident.mjs'),
    String(process.pid),
    SHELL,
    CHANNEL_SCRIPT,
  ]
  const line = await SandboxManager.wrapWithSandbox(`exec ${resident.map(quote).join(' ')}`, SHELL)

  const system = [...(MAC ? ['/opt/homebrew/bin'] : []), ...SYSTEM_PATH]
  const { tmp } = files
  const env = {
    ...cleanEnvironment(runtimes, { launchers: at('bin'), home: at('home'), tmp, system }),
    // On macOS, Claude Code and zsh ignore TMPDIR and write under /tmp, which is closed.
    CLAUDE_CODE_TMPDIR: tmp,
    TMPPREFIX: join(tmp, 'zsh'),
  }
  const child = spawn(SHELL, ['-c', `${CLOSE_INHERITED}; exec ${line}`], {
    cwd: '/',
    env,
    detached: true,
  })
  child.on('exit', () => SandboxManager.cleanupAfterCommand())
  await keeperReady(child)
  child.stdout.removeAllListeners('data')
  // Given again, since sandbox-runtime sets a TMPDIR that all sandboxes would share.
  return new ResidentSandbox(child, scratch, files, env)
}

function filesystem(
  scratch: string,
  tmp: string,
  contents: SandboxContents,
  { root, runtimes }: LocalOptions,
) {
  const real = (paths: string[]) => [
    ...new Set(paths.filter(existsSync).map((path) => realpathSync(path))),
  ]
  const denyRead = real([root, homedir(), tmpdir(), ...PERSONAL, ...(contents.hide ?? [])]).filter(
    (path) => path !== '/' && !SYSTEM_PATH.includes(path),
  )
  // On Linux, it runs a helper of its own inside the sandbox.
  const helper = join(
    dirname(createRequire(import.meta.url).resolve('@anthropic-ai/sandbox-runtime/package.json')),
    'vendor',
  )
  const own = ['bin', 'support'].map((name) => join(scratch, name))
  const writable = [join(scratch, 'workspace'), join(scratch, 'home'), tmp]
  const shown = [
    ...own,
    ...writable,
    helper,
    ...systemView(runtimes).paths,
    ...(contents.mounts ?? []),
  ]
  const denied = (path: string) => denyRead.some((folder) => isWithin(path, folder))
  return {
    denyRead,
    allowRead: [...new Set([...shown, ...real(shown)])].filter(denied),
    allowWrite: writable,
    denyWrite: [
      ...(contents.readOnly ?? []).map((folder) => join(scratch, 'workspace', folder)),
      // Open to every sandbox by default, where one trial could leave notes for the next.
      ...real(['/tmp/claude']),
      ...(MAC ? ['/private/tmp/claude'] : []),
    ],
  }
}
