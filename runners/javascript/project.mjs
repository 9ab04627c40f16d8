// Runs a project's build steps and test commands: project.mjs REPORT, from the workspace's root.
import { spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { listTestFiles, runTestFiles } from './node-files.mjs'
import { failure, finish, job, readReport } from './results.cjs'

// A project may test its own use of color. Messages lose their escapes later.
delete process.env.NO_COLOR

const root = process.cwd()
const beside = (name) => fileURLToPath(new URL(name, import.meta.url))
const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`
const scratchFile = (name) => join(mkdtempSync(join(tmpdir(), 'run-')), name)

function binFolders(folder) {
  const own = join(folder, 'node_modules/.bin')
  return folder === root ? [own] : [own, ...binFolders(dirname(folder))]
}

/** Runs a line as a package manager runs a script. */
function shell({ folder, env }, line, variables, stdio = 'inherit') {
  const cwd = join(root, folder)
  const PATH = [...binFolders(cwd), process.env.PATH].join(delimiter)
  const npm = { INIT_CWD: cwd, npm_package_json: join(cwd, 'package.json'), ...env }
  const options = { cwd, env: { ...process.env, ...npm, PATH, ...variables }, stdio }
  return spawnSync('sh', ['-c', line], { ...options, encoding: 'utf8', maxBuffer: 2 ** 28 })
}

/** Runs a test command whose reporter is ours. */
function reported(step, before, after) {
  const path = scratchFile('report.json')
  const line = [step.program, ...before.map(quote), step.args, ...after.map(quote)].join(' ')
  const TRIAL_REPORT = JSON.stringify({ root, path, added: [...before, ...after] })
  const { status, signal } = shell(step, line, { TRIAL_REPORT })
  const message = `It ended with ${signal ?? `exit code ${status}`} before it reported any test.`
  return readReport(path) ?? [[failure(step.name, message)]]
}

/** A module to put in the place of Jest's `testRunner`, which calls each project's own. */
function wrapTestRunners(step) {
  const shown = shell(step, `${step.program} ${step.args} --showConfig`, {}, 'pipe')
  const configs = /^\{\n {2}"configs".*^\}/ms.exec(shown.stdout ?? '')
  if (!configs) throw new Error(`Jest could not read its configuration.\n${shown.stderr}`)
  const runners = JSON.parse(configs[0]).configs.map((one) => [one.id ?? one.name, one.testRunner])
  const path = scratchFile('test-runner.cjs')
  const [wrapper, own] = [beside('jest-runner.cjs'), runners].map((data) => JSON.stringify(data))
  writeFileSync(path, `module.exports = require(${wrapper})(${own})`)
  return path
}

function mochaVersion({ folder }) {
  const { resolve } = createRequire(join(root, folder, 'package.json'))
  return Number.parseInt(JSON.parse(readFileSync(resolve('mocha/package.json'))).version, 10)
}

const RUNNERS = {
  vitest: (step) =>
    reported(
      step,
      [],
      ['--run', '--coverage.enabled=false', `--reporter=${beside('vitest-reporter.mjs')}`],
    ),
  jest: (step) =>
    reported(
      step,
      [],
      [
        ...['coverage', 'watch', 'watchAll', 'watchman'].map((flag) => `--${flag}=false`),
        ...['--ci', '--updateSnapshot=false', '--bail=0', '--forceExit', '--testLocationInResults'],
        `--cacheDirectory=${scratchFile('cache')}`,
        `--testRunner=${wrapTestRunners(step)}`,
        `--reporters=${beside('jest-reporter.cjs')}`,
      ],
    ),
  mocha(step) {
    const reporter = beside('mocha-reporter.cjs')
    // Mocha 5 and older refuse an option that they don't know.
    const off = mochaVersion(step) < 6 ? [] : ['--no-parallel']
    return reported(step, [`--require=${reporter}`], [...off, `--reporter=${reporter}`])
  },
  node(step) {
    const run = (variables) => shell(step, `${step.program} ${step.args}`, variables, 'pipe')
    return runTestFiles(listTestFiles(run, scratchFile('files')), root, step.args)
  },
}

async function runStep(step) {
  if (!step.program) {
    // The tests still run, since a step that needs the network fails for the reference too.
    const { status } = shell(step, step.line)
    return status === 0 ? [] : [[failure(step.name, `It ended with exit code ${status}.`)]]
  }
  const installed = (bin) =>
    binFolders(join(root, step.folder)).some((at) => existsSync(join(at, bin)))
  if (step.bin && !installed(step.bin)) {
    throw new Error(
      `${step.bin} is not installed in the workspace. Add it to the devDependencies of package.json, or give task.yaml a setup that installs it.`,
    )
  }
  return RUNNERS[job.runner](step)
}

const batches = []
for (const step of job.steps) {
  batches.push(...(await runStep(step).catch((error) => [[failure(step.name, error)]])))
}
finish(process.argv[2], batches)
