import type { Exec } from './tool.ts'

// Each listening socket's port in hex, and the id and command line of a process that holds it.
const LISTENERS = `cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | while read -r _ at _ state _ _ _ _ _ inode _; do
  [ "$state" = 0A ] || continue
  pid=$(ls -l /proc/[0-9]*/fd /dev/null 2>/dev/null | sed -n "/^\\/proc/h; /socket:\\[$inode\\]/{x;p;q;}" | cut -d/ -f3)
  [ -z "$pid" ] || echo "\${at##*:} $pid $(tr '\\0\\n' '  ' < /proc/$pid/cmdline | cut -c-120)"
done`

export interface Holder {
  port: number
  pid: number
  command: string
}

/** Who listens on the ports that `text` mentions, or on any, where it names none. */
export async function holdersOf(text: string, exec: Exec): Promise<Holder[]> {
  const { stdout } = await exec({ run: LISTENERS, timeMs: 5000 })
  const all = [...new Set(stdout.split('\n'))].flatMap((line) => {
    const [, port, pid, command = ''] = /^([0-9A-F]+) (\d+) (.*)/.exec(line) ?? []
    return port
      ? { port: Number.parseInt(port, 16), pid: Number(pid), command: command.trim() }
      : []
  })
  const named = all.filter(({ port }) => new RegExp(`\\b${port}\\b`).test(text))
  return named.length > 0 ? named : all
}
