// Makes a local sandbox from Linux namespaces.
import { homedir, tmpdir } from 'node:os'
import { SetupError } from '../../../base/errors.ts'
import { findProgram } from '../../../base/files/paths.ts'
import { KEEPER_LOOP, KeptSandbox } from '../kept.ts'
import { cleanEnvironment, launchers, runtimeVersions } from '../runtimes.ts'
import type { SandboxProvider } from '../sandbox.ts'
import { inScratchFolder } from '../scratch.ts'
import { fillMounts } from './fill.ts'
import { furtherNamespaces, type Namespaces } from './namespaces.ts'
import { INSIDE, planMounts } from './plan.ts'
import { type LocalOptions, SYSTEM_PATH, systemView } from './system.ts'

/** With `overlays` it mounts a layer's folder, and without them it copies that. */
export function localProvider(
  way: Namespaces,
  { root, runtimes }: LocalOptions,
  overlays = false,
): SandboxProvider {
  const system = systemView(runtimes)
  const env = cleanEnvironment(runtimes, { ...INSIDE, system: SYSTEM_PATH })
  const shell = findProgram('bash', SYSTEM_PATH.join(':')) ?? '/bin/sh'
  const nsenter = utilLinux('nsenter')
  // Commands run as id 0 of the namespace, but with no capability and no way to gain one.
  const disarm = [utilLinux('setpriv'), '--no-new-privs', '--securebits', '+noroot,+noroot_locked']
  const enter = ['--preserve-credentials', '--root', ...disarm, utilLinux('setsid')]
  // A service account's home can be a system folder.
  const personal = [root, homedir(), tmpdir()].filter((path) => !SYSTEM_PATH.includes(path))

  return {
    name: 'local',
    isolated: true,
    identity: { name: 'local', ...runtimeVersions(runtimes) },
    python: runtimes.python?.executable ?? null,
    usesLayerFolders: true,
    create: (contents) =>
      inScratchFolder(async (scratch) => {
        const hide = [...personal, ...(contents.hide ?? [])]
        const launching = launchers(runtimes)
        const plan = planMounts(scratch, system, launching, { ...contents, hide }, overlays)
        const { child, pid, files } = await fillMounts(scratch, plan, contents, () =>
          way.start(plan, [shell, '-c', KEEPER_LOOP], env),
        )
        const namespaces = ['user', 'mount', ...furtherNamespaces(plan)].map((name) => `--${name}`)
        return new KeptSandbox({
          keeper: child,
          files,
          workspace: INSIDE.workspace,
          support: INSIDE.support,
          shell: [nsenter, `--target=${pid}`, ...namespaces, ...enter, shell],
          env,
        })
      }),
  }
}

export function utilLinux(name: string): string {
  const program = findProgram(name, SYSTEM_PATH.join(':'))
  if (program) return program
  throw new SetupError(`The local sandbox needs ${name}. Install the util-linux package.`)
}
