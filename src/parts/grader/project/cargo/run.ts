// Runs `cargo test` in the grading sandbox.
import { Lines } from '../../../../base/lines.ts'
import type { Sandbox } from '../../../sandbox/sandbox.ts'
import type { ProcessResults, Report } from '../../grader.ts'
import { OUTPUT_BYTES } from '../../runner.ts'
import { summaryOf } from '../batch-summary.ts'
import { enter } from '../folders.ts'
import type { CargoArguments } from './command.ts'
import { CargoOutput, type Suite } from './output.ts'
import { batchOf, failuresOf, hasOwnHarness, type Reading } from './results.ts'

const NO_CARGO = 'There is no cargo on PATH. Install Rust, or give the task an image that has it.'
const COMMAND = [
  'cargo test --no-fail-fast --message-format=json --color=never',
  '--config term.quiet=false --config term.verbose=false',
].join(' ')
/** Linux takes no argument above 128 KiB. */
const LONGEST_LINE = 100_000

interface CargoRun extends Reading {
  sandbox: Sandbox
  cwd: string
  args: CargoArguments
  signal: AbortSignal
}

export async function runCargoTests(run: CargoRun): Promise<Report> {
  const { args, canaries, canary, signal } = run
  const { output, code } = await cargoTest(run, args.testing(canaries.filters()))
  if (code === 127) return { batches: [], output: `${NO_CARGO}\n` }
  if (signal.aborted) return { batches: [], output: '' }
  if (output.suites.size === 0) {
    const message = output.errors.trim()
    return { batches: [[{ name: 'cargo test', status: 'failed', message }]], output: output.errors }
  }
  const confirmed = await confirmPasses(run, output)
  const reports = [...output.suites].map(([name, suite]) => {
    const again = confirmed.get(name)
    const first = batchOf(suite, run)
    const batch = again ? withPassesOf(batchOf(again, run), first) : first
    return {
      batch,
      text: summaryOf(suite.isDoc ? `${suite.root} (doctests)` : suite.root, batch, canary),
    }
  })
  return {
    batches: signal.aborted
      ? []
      : reports.flatMap(({ batch }) => (batch.length > 0 ? [batch] : [])),
    output: reports
      .map(({ text }) => text)
      .join('')
      .slice(0, OUTPUT_BYTES),
  }
}

async function cargoTest({ sandbox, cwd, signal }: CargoRun, words: string) {
  const output = new CargoOutput()
  const lines = new Lines((line) => output.add(line.replaceAll(`${sandbox.workspace}/`, '')))
  const run = `exec 2>&1; ${enter(cwd)} && ${COMMAND} ${words}`
  const onStdout = (chunk: Buffer) => lines.add(chunk)
  const { code } = await sandbox.exec({ run, onStdout, maxBytes: OUTPUT_BYTES }, signal)
  lines.end()
  return { output, code }
}

/**
 * A stack overflow or an exit ends a binary before its summary, so the passes until then could be
 * printed text. They run once more, alone. Gives the suites that then reach their end.
 */
async function confirmPasses(run: CargoRun, { suites }: CargoOutput): Promise<Map<string, Suite>> {
  const { args, canaries, canary, crates } = run
  const ended = [...suites].filter(
    ([, suite]) => !suite.isDoc && !hasOwnHarness(suite, crates) && !failuresOf(suite, canary),
  )
  const passed = ended.flatMap(([, { announced }]) =>
    [...announced.keys()].filter((name) => announced.get(name) === 'ok'),
  )
  const words = args.testingOnly([...passed, ...canaries.filters()])
  if (passed.length === 0 || words.length > LONGEST_LINE) return new Map()
  const { output } = await cargoTest(run, words)
  return new Map(
    [...output.suites].filter(
      ([name, suite]) => ended.some(([first]) => first === name) && failuresOf(suite, canary),
    ),
  )
}

function withPassesOf(again: ProcessResults, first: ProcessResults): ProcessResults {
  const kept = first.filter(({ status }) => status !== 'passed')
  return [...kept, ...again.filter(({ name }) => !kept.some((result) => result.name === name))]
}
