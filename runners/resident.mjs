// Lives in a sandbox-runtime sandbox, and starts its commands, so that they share one sandbox.
// resident.mjs HOST_PID SHELL SCRIPT. Each line of stdin and stdout is one message in JSON.
import { spawn } from 'node:child_process'
import { constants } from 'node:os'
import { createInterface } from 'node:readline'

const [host, shell, script] = process.argv.slice(-3)
const MAX_PID = 99_999
// An agent that stops its own server with `pkill node` should not end its sandbox.
process.title = 'resident'
Error.stackTraceLimit = 0

function signal(pid, name) {
  try {
    return process.kill(pid, name)
  } catch {
    return false
  }
}

// The sweep below relies on this: no process outside the sandbox can be signalled from within.
if (signal(Number(host), 0)) {
  console.error('A process in the sandbox could signal one outside it.')
  process.exit(1)
}

const children = new Map()
const send = (message) => process.stdout.write(`${JSON.stringify(message)}\n`)

function start(id) {
  const child = spawn(shell, ['-c', script, shell], { detached: true })
  children.set(id, child)
  for (const stream of ['stdout', 'stderr']) {
    child[stream].on('data', (chunk) => send({ id, [stream]: chunk.toString('base64') }))
  }
  child.stdin.on('error', () => {})
  child.on('error', (error) => send({ id, stderr: btoa(error.message), code: 126 }))
  child.on('close', (code, name) => {
    children.delete(id)
    send({ id, code: code ?? 128 + constants.signals[name] })
  })
}

// macOS has no namespace whose end would take every process along.
function sweep() {
  for (let round = 0, found = true; found && round < 3; round++) {
    found = false
    for (let pid = 2; pid <= MAX_PID; pid++) {
      if (pid !== process.pid && pid !== process.ppid && signal(pid, 'SIGKILL')) found = true
    }
  }
  process.exit()
}

process.stdout.on('error', sweep)
process.stdout.write('ready\n')
for await (const line of createInterface({ input: process.stdin })) {
  const { id, open, stdin, end, kill } = JSON.parse(line)
  if (open) start(id)
  if (stdin) children.get(id)?.stdin.write(Buffer.from(stdin, 'base64'))
  if (end) children.get(id)?.stdin.end()
  if (kill) signal(-kill, 'SIGKILL')
}
sweep()
