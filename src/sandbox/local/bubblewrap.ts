import { spawn } from 'node:child_process'
import type { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { keeperReady } from '../kept.ts'
import { furtherNamespaces, type Namespaces } from './namespaces.ts'
import { HOSTNAME } from './plan.ts'

export function bubblewrap(program: string): Namespaces {
  return {
    name: 'bubblewrap',
    async start(plan, keeper, env) {
      const { binds } = plan
      const args = [
        ...['user', ...furtherNamespaces(plan)].map((namespace) => `--unshare-${namespace}`),
        // Under any other id it nests a second user namespace, through which nsenter can't enter.
        ...['--uid', '0', '--gid', '0', '--cap-drop', 'ALL', '--hostname', HOSTNAME],
        ...['--as-pid-1', '--die-with-parent', '--chdir', '/', '--info-fd', '3'],
        ...binds.flatMap(({ from, to, writable }) => [writable ? '--bind' : '--ro-bind', from, to]),
        ...['--proc', '/proc', '--dev', '/dev'],
        // Root may write kernel settings without any capability.
        ...['--ro-bind', '/proc/sys', '/proc/sys'],
      ]
      const child = spawn(program, [...args, ...keeper], {
        cwd: '/',
        env,
        detached: true,
        stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
      })
      const [, info] = await Promise.all([keeperReady(child), text(child.stdio[3] as Readable)])
      return { child, pid: (JSON.parse(info) as { 'child-pid': number })['child-pid'] }
    },
  }
}
