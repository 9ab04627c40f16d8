import { chmodSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { folder } from '../support/folders.ts'
import { commandsIn } from '../support/project.ts'
import { closedUrl, dummyKey, startProvider } from '../support/providers.ts'

/** Runs the doctor with a PATH that has only these scripts, so that it finds no real agent. */
async function doctor(scripts, args, env) {
  const bin = folder(
    Object.fromEntries(
      Object.entries(scripts).map(([name, line]) => [name, `#!/bin/sh\n${line}\n`]),
    ),
  )
  for (const name of Object.keys(scripts)) chmodSync(join(bin, name), 0o755)
  symlinkSync(process.execPath, join(bin, 'node'))
  const all = { PATH: bin, HOME: folder(), OLLAMA_HOST: await closedUrl(), ...env }
  return commandsIn(folder()).trials(['doctor', ...args], all)
}

test('says what is usable, and gives the fix for what is not', async () => {
  await using good = await startProvider('anthropic', [], { lookup: { body: { data: [] } } })
  await using bad = await startProvider('openai', [], { lookup: { status: 401, body: dummyKey } })
  const scripts = {
    claude: 'echo 2.1.0',
    codex: 'echo broken >&2; exit 1',
    nemoclaw: 'echo nemoclaw v0.0.20',
    docker: 'echo permission denied >&2; exit 1',
  }
  const { code, said } = await doctor(scripts, [], { ...good.env, ...bad.env })
  expect(code).toBe(0)
  for (const line of [
    '✓ local It starts.',
    /✗ docker .*Start the engine.*docker says: permission denied/,
    /✗ nemoclaw .*v0\.0\.20, which is too old/,
    '✓ claudeCode claude 2.1.0 runs in local.',
    /✗ codex .*does not tell its version.*broken/,
    /✗ openclaw There is no openclaw.*npm install -g openclaw/,
    `✓ node ${process.versions.node} runs in local.`,
    /✗ git It is not on PATH/,
    /✓ anthropic \S+ accepts ANTHROPIC_API_KEY/,
    /✗ openai \S+ refuses OPENAI_API_KEY with 401/,
    '✗ gemini GEMINI_API_KEY is not set.',
    /✗ ollama .*ollama serve/,
    'Trials can run here, in the local sandbox.',
  ]) {
    expect(said).toMatch(line)
  }
  expect(said).not.toContain(dummyKey)
  expect([good.requests, bad.requests]).toEqual([[], []])
})

test('exits 1 where the chosen sandbox can not start', async () => {
  const { code, stdout } = await doctor({}, ['--json'], { TRIALS_SANDBOX: 'docker' })
  const { sandbox, sandboxes } = JSON.parse(stdout)
  expect([code, sandbox]).toEqual([1, null])
  expect(sandboxes[1]).toMatchObject({
    name: 'docker',
    status: 'unusable',
    detail: expect.stringContaining('Install Docker'),
  })
})
