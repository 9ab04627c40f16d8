import { spawn } from 'node:child_process'
import { closeSync, readSync } from 'node:fs'
import { keeperReady } from '../kept.ts'
import { openScratchFile } from '../stdio.ts'
import { furtherNamespaces, type Namespaces } from './namespaces.ts'
import { type Bind, HOSTNAME } from './plan.ts'

const INFO_BYTES = 4096

/**
 * If bwrap dies just after it has forked, its child waits for it for ever. So it must outlive us:
 * it gets no --die-with-parent, and writes its info to a file and not to a pipe that can break.
 */
export function bubblewrap(program: string, setpriv: string): Namespaces {
  return {
    name: 'bubblewrap',
    async start(plan, keeper, env) {
      const { binds } = plan
      const args = [
        ...['user', ...furtherNamespaces(plan)].map((namespace) => `--unshare-${namespace}`),
        // Under any other id it nests a second user namespace, through which nsenter can't enter.
        ...['--uid', '0', '--gid', '0', '--cap-drop', 'ALL', '--hostname', HOSTNAME],
        ...['--as-pid-1', '--chdir', '/', '--info-fd', '3'],
        ...binds.flatMap(mountFlags),
        ...['--proc', '/proc', '--dev', '/dev'],
        // Root may write kernel settings without any capability.
        ...['--ro-bind', '/proc/sys', '/proc/sys'],
      ]
      // So that killing bwrap ends a keeper that is stuck.
      const command = [setpriv, '--pdeathsig', 'KILL', ...keeper]
      const info = openScratchFile()
      try {
        const child = spawn(program, [...args, ...command], {
          cwd: '/',
          env,
          detached: true,
          stdio: ['pipe', 'pipe', 'pipe', info],
        })
        await keeperReady(child)
        const bytes = Buffer.alloc(INFO_BYTES)
        const json = bytes.toString('utf8', 0, readSync(info, bytes, { position: 0 }))
        return { child, pid: (JSON.parse(json) as { 'child-pid': number })['child-pid'] }
      } finally {
        closeSync(info)
      }
    },
  }
}

function mountFlags({ from, to, writable, overlay }: Bind): string[] {
  if (overlay) return ['--overlay-src', overlay.lower, '--overlay', from, overlay.work, to]
  return [writable ? '--bind' : '--ro-bind', from, to]
}
