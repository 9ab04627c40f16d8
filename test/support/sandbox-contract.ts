import { randomBytes } from 'node:crypto'
import { PassThrough } from 'node:stream'
import { expect, test, vi } from 'vitest'
import { asStarter } from '../../src/base/files/attributes.ts'
import { Intake } from '../../src/base/files/intake.ts'
import { fileEntry, hashTree, TreeError, treeOf } from '../../src/base/files/tree.ts'
import { uniqueSleep } from './processes.ts'
import { open } from './sandboxes.ts'

/**
 * What every sandbox must do. `providerFor` takes the test's context. A sandbox that routes models
 * itself needs no `streams`, and may keep its agent's own state in HOME.
 */
export function sandboxContract(providerFor, { streams = true, emptyHome = true } = {}) {
  const start = async (context, contents) => open(await providerFor(context), contents)

  test('gives the exit code and both outputs', async (context) => {
    const sandbox = await start(context)
    expect(await sandbox.exec({ run: 'echo out; echo err >&2; exit 3' })).toEqual({
      code: 3,
      stdout: 'out\n',
      stderr: 'err\n',
      truncated: false,
      aborted: false,
    })
    expect((await sandbox.exec({ run: 'kill -9 $$' })).code).toBe(137)
    expect((await sandbox.exec({ run: 'exit 4', env: { PATH: '/nowhere' } })).code).toBe(4)
  })

  test('lets commands open /dev/stdin, /dev/stdout and /dev/stderr', async (context) => {
    const sandbox = await start(context)
    const run = 'echo a; cat /dev/stdin > /dev/stdout; echo c > /dev/stderr'
    expect(await sandbox.exec({ run, stdin: 'b\n' })).toMatchObject({
      stdout: 'a\nb\n',
      stderr: 'c\n',
    })
  })

  test('takes awkward input and very long commands byte for byte', async (context) => {
    const sandbox = await start(context)
    const text = `- "it's" $(touch pwned) \`x\` \\n 日本語\n${'x'.repeat(400_000)}\n`
    expect((await sandbox.exec({ run: 'cat', stdin: text })).stdout).toBe(text)
    expect((await sandbox.exec({ run: `cat <<'END'\n${text}END` })).stdout).toBe(text)
  })

  test('keeps the start and end of a flood, and flags the cut', async (context) => {
    const sandbox = await start(context)
    const run = 'printf start; head -c 50000000 /dev/zero; printf "\\377end"'
    const exit = await sandbox.exec({ run, maxBytes: 20 })
    expect(exit.truncated).toBe(true)
    expect(exit.stdout).toBe('start\0\0\0\0\0\n[49999989 bytes left out]\n\0\0\0\0\0\0\uFFFDend')
  })

  test('delivers dotfiles, executables, links and empty folders intact', async (context) => {
    const workspace = new Map([
      ['.env', fileEntry('A=1')],
      ['bin/run me', fileEntry('#!/bin/sh\necho ran\n', true)],
      ['データ.bin', fileEntry(Buffer.from([0, 255, 13, 10]))],
      ['link', { type: 'link', target: '.env' }],
      ['empty', { type: 'folder' }],
    ])
    const sandbox = await start(context, { workspace })
    expect((await sandbox.exec({ run: '"bin/run me"; cat link' })).stdout).toBe('ran\nA=1')
    expect(hashTree(await sandbox.copyOut())).toBe(hashTree(workspace))
  })

  test('has a writable HOME and none of the host’s variables', async (context) => {
    vi.stubEnv('SOME_API_KEY', 'dummy-secret')
    const sandbox = await start(context)
    const { stdout } = await sandbox.exec({ run: 'env', env: { GIVEN: 'yes' } })
    vi.unstubAllEnvs()
    expect(stdout).toContain('GIVEN=yes')
    expect(stdout).not.toMatch(/dummy-secret|VITEST/)
    const home = await sandbox.exec({ run: 'ls -A ~ && touch ~/a "$TMPDIR/b"' })
    expect(home).toMatchObject({ code: 0, ...(emptyHome && { stdout: '' }) })
  })

  test('has the support files outside the workspace', async (context) => {
    const sandbox = await start(context, { support: treeOf({ 'a/note': 'hello' }) })
    const { stdout } = await sandbox.exec({ run: `cat '${sandbox.support}/a/note'; pwd >&2` })
    expect(stdout).toBe('hello')
    expect((await sandbox.exec({ run: 'pwd' })).stdout).toBe(`${sandbox.workspace}\n`)
    expect((await sandbox.copyOut()).size).toBe(0)
  })

  test('takes files and input of several megabytes', async (context) => {
    const bytes = randomBytes(5 * 2 ** 20)
    const sandbox = await start(context, { workspace: treeOf({ given: bytes }) })
    await sandbox.exec({ run: 'cat > sent', stdin: bytes })
    expect(hashTree(await sandbox.copyOut())).toBe(hashTree(treeOf({ given: bytes, sent: bytes })))
  })

  test('hands a follower all of stdout, whatever is kept', async (context) => {
    const sandbox = await start(context)
    const chunks = []
    await sandbox.exec({ run: 'seq 20000', maxBytes: 10, onStdout: (chunk) => chunks.push(chunk) })
    expect(Buffer.concat(chunks).toString().split('\n')).toHaveLength(20_001)
  })

  test.runIf(streams)('talks to a command while it runs', async (context) => {
    const sandbox = await start(context)
    const stdin = new PassThrough()
    const run = 'echo who; read -r name; echo "hello $name"; cat'
    const onStdout = () => stdin.writableEnded || stdin.end('you\nbye')
    expect((await sandbox.exec({ run, stdin, onStdout })).stdout).toBe('who\nhello you\nbye')
  })

  test('copies out only what the intake wants', async (context) => {
    const given = treeOf({ same: 'a', edited: 'a', 'packages/a': 'a' })
    const sandbox = await start(context, { workspace: given })
    await sandbox.exec({ run: 'printf b > edited; ln edited twin; truncate -s 300M packages/big' })
    const kept = await sandbox.copyOut(new Intake({ given, skip: ['packages'] }))
    expect(hashTree(kept)).toBe(hashTree(treeOf({ edited: 'b', twin: 'b' })))
  })

  test('gives times, modes, hard links and deletions to the next sandbox', async (context) => {
    const tree = asStarter(treeOf({ 'kept/a': 'a', 'gone/a': 'a', swapped: 'a', touched: 'a' }))
    const layers = { workspace: { tree } }
    const show = `stat -c '%n %a %h' one two; stat -c '%n %a' private; find . -mindepth 1 | sort; ls -t one early late touched`
    const first = await start(context, { layers })
    const { stdout } = await first.exec({
      run: `rm -r gone swapped; mkdir swapped private; chmod 700 private; echo 1 > one; chmod 640 one
        ln one two; touch -d @1800000000.25 late; touch -d @1800000000.125 touched
        touch -d @1800000000.75 one; touch -d @1000 early; ${show}`,
    })
    const workspace = await first.copyOut(new Intake({ exact: true, given: tree }))
    await first.close()
    expect(workspace.has('kept/a')).toBe(false)
    expect(stdout).toMatch(/^one 640 2\n.*\none\nlate\ntouched\nearly\n$/s)
    const second = await start(context, { layers, workspace })
    expect((await second.exec({ run: show })).stdout).toBe(stdout)
  })

  test('leaves background processes running between commands, not past the end', async (context) => {
    const sleep = uniqueSleep()
    const sandbox = await start(context)
    await sandbox.exec({ run: `${sleep.line} & setsid ${sleep.line} &` })
    await expect.poll(sleep.alive, { timeout: 10_000 }).toBe(2)
    await sandbox.copyOut()
    expect(sleep.alive()).toBe(0)
    await expect(sandbox.exec({ run: 'true' })).rejects.toThrow('ended')
  })

  test('ends a command on abort, keeps its output, and goes on working', async (context) => {
    const sleep = uniqueSleep()
    const sandbox = await start(context)
    const stop = new AbortController()
    const running = sandbox.exec({ run: `trap '' TERM; echo so far; ${sleep.line}` }, stop.signal)
    await expect.poll(sleep.alive, { timeout: 10_000 }).toBe(1)
    stop.abort()
    expect(await running).toMatchObject({ aborted: true, stdout: 'so far\n' })
    await expect.poll(sleep.alive, { timeout: 10_000 }).toBe(0)
    expect((await sandbox.exec({ run: 'echo again' })).stdout).toBe('again\n')
  })

  test('ends a command that has stopped itself, or was aborted at once', async (context) => {
    const sandbox = await start(context)
    const stopped = await sandbox.exec({ run: 'kill -STOP $$' }, AbortSignal.timeout(300))
    expect(stopped.aborted).toBe(true)
    expect((await sandbox.exec({ run: 'sleep 99' }, AbortSignal.abort())).aborted).toBe(true)
  })

  test('copies out no link’s target and waits on no FIFO', async (context) => {
    const sandbox = await start(context, { workspace: treeOf({ 'locked/a': 'a' }) })
    await sandbox.exec({
      run: 'ln -s /etc out; mkfifo pipe; touch "$(printf "caf\\351")"; chmod 000 locked/a locked',
    })
    expect(Object.fromEntries(await sandbox.copyOut())).toEqual({
      out: { type: 'link', target: '/etc' },
      'locked/a': fileEntry('a'),
    })
  })

  test('refuses to copy out an oversized workspace', async (context) => {
    const sandbox = await start(context)
    await sandbox.exec({ run: 'truncate -s 1G huge' })
    await expect(sandbox.copyOut()).rejects.toThrow(new TreeError('it holds more than 256 MiB'))
  })
}
