import { randomBytes, randomUUID } from 'node:crypto'
import { PassThrough } from 'node:stream'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { hashTree, treeOf } from '../../base/files/tree.ts'
import { quote } from '../../base/shell.ts'
import { startOwnBackend } from '../../engine/prepare/backends.ts'
import type { Sandbox, SandboxContents } from '../../parts/sandbox/sandbox.ts'
import type { SandboxModuleSetting } from '../../parts/sandbox/schema.ts'

const PATIENCE_MS = 300_000

type Open = (contents?: Partial<SandboxContents>) => Promise<Sandbox>

/** What trials rest on, as far as a user's module decides it. Each check names the promise that it tests. */
const CHECKS: Record<string, (open: Open) => Promise<void>> = {
  async 'gives the exit code, and keeps stdout and stderr apart'(open) {
    const exit = await (await open()).exec({ run: 'echo out; echo err >&2; exit 3' })
    expect(exit).toMatchObject({ code: 3, stdout: 'out\n', stderr: 'err\n' })
  },

  async 'carries megabytes of any bytes in and out unchanged'(open) {
    const bytes = randomBytes(2 ** 21)
    const sandbox = await open({ workspace: treeOf({ given: bytes }) })
    await sandbox.exec({ run: 'cat > sent', stdin: bytes })
    expect(hashTree(await sandbox.copyOut())).toBe(hashTree(treeOf({ given: bytes, sent: bytes })))
  },

  async 'passes input and output on while a command runs'(open) {
    const stdin = new PassThrough()
    const onStdout = () => void (stdin.writableEnded || stdin.end('you\n'))
    const run = 'echo who; read -r name; echo "hello $name"'
    const exit = await (await open()).exec({ run, stdin, onStdout }, AbortSignal.timeout(30_000))
    expect(exit.stdout).toBe('who\nhello you\n')
  },

  async 'lets a later command see the files and processes of an earlier one'(open) {
    const sandbox = await open()
    await sandbox.exec({ run: 'sleep 600 >/dev/null 2>&1 & echo $! > pid' })
    const exit = await sandbox.exec({ run: 'tr "\\0" " " < "/proc/$(cat pid)/cmdline"' })
    expect(exit.stdout).toBe('sleep 600 ')
  },

  async 'ends a command at its time limit, and goes on working'(open) {
    const sandbox = await open()
    const stop = new AbortController()
    const run = 'echo $$ > pid; echo started; exec sleep 600'
    await sandbox.exec({ run, onStdout: () => stop.abort() }, stop.signal)
    const exit = await sandbox.exec({
      run: 'grep -c sleep "/proc/$(cat pid)/cmdline" || echo gone',
    })
    expect(exit.stdout).toMatch(/gone\n$/)
  },

  async 'gives a command none of the host’s variables'(open) {
    const secret = randomUUID()
    vi.stubEnv('TRIALS_CONTRACT_KEY', secret)
    onTestFinished(() => void vi.unstubAllEnvs())
    const { stdout } = await (await open()).exec({ run: 'env' })
    // The output is left out of the message, since it would hold the user's real keys.
    expect(stdout.includes(secret), 'A variable of the host reached the command').toBe(false)
  },
}

const ISOLATION_CHECKS: typeof CHECKS = {
  async 'hides the project, with its hidden tests'(open) {
    const exit = await (await open()).exec({ run: `ls -A ${quote(process.cwd())} 2>/dev/null` })
    expect(exit.stdout, 'The machine can list the project').toBe('')
  },

  async 'keeps nothing of an earlier sandbox'(open) {
    const file = `/tmp/${randomUUID()}`
    const first = await open()
    await first.exec({ run: `: > ${file}` })
    await first.close()
    const exit = await (await open()).exec({ run: `ls ${file} 2>/dev/null; rm -f ${file}` })
    expect(exit.stdout, 'A file outlasted its sandbox').toBe('')
  },

  async 'has no network unless the task asks for one'(open) {
    const run = 'for link in $(tail -n +2 /proc/net/route | cut -f1); do echo "$link"; done'
    const exit = await (await open()).exec({ run })
    expect(exit.stdout, 'The machine has a route out').toBe('')
  },
}

/**
 * Declares Vitest tests that a sandbox module must pass. Call it in a `*.test.ts` file, with the
 * value that an arm's `sandbox` has. The path starts at the folder that Vitest runs in.
 */
export function testSandbox(setting: SandboxModuleSetting): void {
  describe(`the sandbox ${setting.module}`, { timeout: PATIENCE_MS }, () => {
    for (const [name, run] of Object.entries({ ...CHECKS, ...ISOLATION_CHECKS })) {
      test(name, async ({ signal, skip }) => {
        const context = { root: process.cwd(), env: process.env, signal, onWork() {} }
        const provider = await (await startOwnBackend(setting, context)).provide({ network: false })
        skip(name in ISOLATION_CHECKS && !provider.isolated, 'It does not claim to be isolated.')
        await run(async (contents) => {
          const sandbox = await provider.create({ workspace: new Map(), ...contents }, signal)
          onTestFinished(() => sandbox.close())
          return sandbox
        })
      })
    }
  })
}
