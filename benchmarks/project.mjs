// A user's project for a benchmark, and timed runs in it.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

export const repository = fileURLToPath(new URL('..', import.meta.url))

export const EMPTY_TEST = "import { test } from 'vitest'\ntest('empty', () => {})\n"

export const CONFIG = String.raw`import { trials } from 'vitest-trials/config'
  // Vite would transform a linked package, but loads an installed one as it is.
  export default { plugins: [trials()], test: { server: { deps: { external: [/\/dist\//] } } } }`

export const CHECK = 'sh hidden/check.sh > results.tap'

/** The least that can be graded. */
export const TASK = {
  'task/spec.md': 'Write the answer.',
  'task/task.yaml': `grader: { run: ${CHECK}, report: results.tap }`,
  'task/workspace/notes.txt': 'starter\n',
  'task/solution/answer.txt': '42\n',
  'task/hidden/check.sh': `[ "$(cat answer.txt)" = 42 ] || printf 'not '; echo 'ok 1 - is right'`,
}

export const experiment = (options) => `import * as trials from 'vitest-trials'
  const { builtin, command, idle } = trials
  trials.describe('study', () => { trials.trial('a', ${options}) })`

const roots = []
process.once('exit', () => {
  for (const root of roots) rmSync(root, { recursive: true })
})

export function emptyFolder() {
  const root = mkdtempSync(join(tmpdir(), 'trials-benchmark-'))
  roots.push(root)
  return root
}

export function project(files) {
  const root = emptyFolder()
  function save(path, content) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content)
  }
  for (const file of Object.entries({ 'package.json': '{ "type": "module" }', ...files }))
    save(...file)
  mkdirSync(join(root, 'node_modules'))
  symlinkSync(repository, join(root, 'node_modules/vitest-trials'))
  symlinkSync(join(repository, 'node_modules/vitest'), join(root, 'node_modules/vitest'))

  const start = (args, env) =>
    spawn(process.execPath, args, {
      cwd: root,
      env: { PATH: process.env.PATH, ...env },
      stdio: ['ignore', 'pipe', 'inherit'],
    })
  /** Runs Node to its end, which must be a success. */
  async function node(args, env) {
    const began = performance.now()
    const child = start(args, env)
    const [printed, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')])
    if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}:\n${printed}`)
    return { ms: performance.now() - began, printed }
  }
  return {
    root,
    save,
    start,
    node,
    vitest: (env, before = []) => node([...before, 'node_modules/vitest/vitest.mjs', 'run'], env),
    trials: (args, env) => node([join(repository, 'bin/trials.js'), ...args], env),
  }
}

/** Prints rows of `{ measure, ours, against, atMost or atLeast }`, and fails on a miss. */
export function conclude(title, rows) {
  const table = rows.map(({ measure, ours, against, atMost = Infinity, atLeast = 0 }) => {
    const ratio = ours / against
    const met = ratio <= atMost && ratio >= atLeast
    if (!met) process.exitCode = 1
    const target = [atLeast > 0 && `≥ ${atLeast}`, atMost < Infinity && `≤ ${atMost}`]
      .filter(Boolean)
      .join(', ')
    const round = (value) => Number(value.toPrecision(3))
    return [
      measure,
      { ours: round(ours), against: round(against), ratio: round(ratio), target, met },
    ]
  })
  console.log(`\n${title}`)
  console.table(Object.fromEntries(table))
}
