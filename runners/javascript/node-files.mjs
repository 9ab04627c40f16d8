// Runs node:test files, each in a process of its own that writes its own report.
// `node --test` only lists them, because it takes each file's results from that file's stdout.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readFileSync } from 'node:fs'
import { availableParallelism, tmpdir } from 'node:os'
import { join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { failure, job, readReport } from './results.cjs'

const beside = (name) => fileURLToPath(new URL(name, import.meta.url))
const UNWANTED =
  /^--(test-(reporter|coverage|update-snapshots|force-exit)|experimental-test-coverage|watch)/

/** `run` runs the project's command with more variables. Gives how that would start each file. */
export function listTestFiles(run, path) {
  const preload = `--require ${JSON.stringify(beside('node-list.cjs'))}`
  const { stdout, stderr } = run({
    TRIAL_FILES: path,
    TRIAL_PRELOAD: preload,
    NODE_OPTIONS: preload,
  })
  if (!existsSync(path)) throw new Error(`It started no test file.\n${stderr}${stdout}`)
  const starts = readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  for (const { env } of starts) {
    env.NODE_OPTIONS = env.NODE_OPTIONS.replace(preload, '').trim() || undefined
    env.TRIAL_PRELOAD = undefined
  }
  return starts.sort((a, b) => (a.path < b.path ? -1 : 1))
}

async function runTestFile({ path, args = [], execArgv = [], cwd, env = process.env }, root) {
  const file = relative(root, path)
  const report = join(mkdtempSync(join(tmpdir(), 'run-')), 'report.json')
  const own = execArgv.filter((flag) => !UNWANTED.test(flag))
  const filtered = own.some((flag) => flag.startsWith('--test-name-pattern'))
  const added = [
    ...(filtered ? [`--test-name-pattern=${job.canary}`] : []),
    `--test-reporter=${beside('node-reporter.mjs')}`,
    `--test-reporter-destination=${report}`,
  ]
  const words = [...own, ...added, beside('node-file.cjs'), String(own.length), path, ...args]
  // Any value makes node:test act as in a child of `node --test`. Node's own would use stdout.
  const NODE_TEST_CONTEXT = env.NODE_TEST_CONTEXT && 'graded'
  const options = { cwd, env: { ...env, NODE_TEST_CONTEXT }, stdio: ['ignore', 1, 2] }
  const [code, signal] = await once(spawn(process.execPath, words, options), 'exit')
  const results = readReport(report) ?? []
  if (job.hidden) return named(results, file)
  if (!results.some(({ name }) => name === job.canary)) {
    const ending = `It ended with ${signal ?? `exit code ${code}`} before its tests did.`
    return named([...results, failure('', ending)], file)
  }
  // As for `node --test`, a script that declares no test is itself one.
  return named(results.length > 1 ? results : [...results, { status: 'passed' }], file)
}

function named(results, file) {
  return results.map(({ name, group, ...result }) => ({
    ...result,
    name: name ? `${file} > ${name}` : file,
    file,
    group: group && `${file}:${group.replace(/^.*\//, '')}`,
  }))
}

/** Runs as many files at once as `node --test` would with those flags. */
export async function runTestFiles(starts, root, flags) {
  const asked = /--test-global-setup/.test(flags)
    ? 1
    : /--test-concurrency[= ](\d+)/.exec(flags)?.[1]
  const concurrency = Math.max(1, Number(asked ?? availableParallelism() - 1))
  const batches = []
  const queue = starts.entries()
  async function work() {
    for (const [index, start] of queue) batches[index] = await runTestFile(start, root)
  }
  await Promise.all(Array.from({ length: concurrency }, work))
  return batches
}
