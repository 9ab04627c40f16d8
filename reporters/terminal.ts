import { basename } from 'node:path'
import pc from 'picocolors'
import stringWidth from 'string-width'
import type { GateResult } from '../src/record.ts'
import type {
  ArmSummary,
  ExperimentSummary,
  Figures,
  Rate,
  RunSummary,
} from '../src/summary/summary.ts'
import { errorCount, plural, range } from '../src/summary/wording.ts'
import { notesOn } from './notes.ts'
import type { Look } from './screen.ts'
import { layOut } from './table.ts'
import { clip, compact, dollars, duration, inert, wrap } from './text.ts'

type Colors = ReturnType<typeof pc.createColors>
type ColumnSpec = [title: string, cell: (figures: Figures) => string]

const NONE = '–'
const GATE_MESSAGE_WIDTH = 600

const fraction = ({ count, n }: Rate) => (n === 0 ? NONE : `${count}/${n}`)
const interval = (rate: Rate) => (rate.interval ? range(rate.interval) : NONE)
const withInterval = (rate: Rate) => (rate.n === 0 ? NONE : `${fraction(rate)} (${interval(rate)})`)
const time = (ms: number | null) => (ms === null ? NONE : duration(ms))
const spent = ({ spend }: Figures, amount: number | null, format: (amount: number) => string) =>
  amount === null ? 'unknown' : `${spend.incomplete > 0 ? '≥' : ''}${format(amount)}`

/** Columns of one group stay side by side. */
const COLUMNS: ColumnSpec[][] = [
  [
    ['completed', (f) => (f.counted === 0 ? 'no data' : fraction(f.rates.completed))],
    ['95% CI', (f) => interval(f.rates.completed)],
  ],
  [['timeouts', (f) => (f.counted === 0 ? NONE : String(f.terminations.timeout))]],
  [['all tests pass', ({ rates }) => withInterval(rates.testsPassed)]],
  [['hidden tests', ({ tests }) => (tests ? `${tests.passed}/${tests.total}` : NONE)]],
  [['infra errors', (f) => String(errorCount(f))]],
  [['time: all/completed', ({ meanAgentMs: ms }) => `${time(ms.all)} / ${time(ms.completed)}`]],
  [
    [
      'tokens in/out',
      (f) => {
        const { inputTokens, outputTokens } = f.spend
        const input = spent(f, inputTokens, compact)
        return (inputTokens ?? outputTokens) === null
          ? input
          : `${input}/${spent(f, outputTokens, compact)}`
      },
    ],
    ['cost', (f) => spent(f, f.spend.costUsd, dollars)],
  ],
]

/** A run's results as text for a terminal of the given width. */
export function formatSummary(run: RunSummary, look: Look): string {
  const colors = pc.createColors(look.color)
  const width = look.columns - 2
  const blocks = run.experiments.map((experiment) => formatExperiment(experiment, width, colors))
  const legend =
    'Ranges are 95% Wilson intervals. Time is the agent’s mean. Tokens and cost are totals, reused trials included.'
  const incomplete =
    'This run is incomplete. The next one goes on from its stored trials, unless reuse is "never".'
  const footer = [
    ...(run.experiments.some(({ arms }) => arms.length > 0) ? wrap(colors.dim(legend), width) : []),
    ...(run.complete ? [] : marked(colors.yellow('!'), incomplete, width)),
  ]
  const lines = [...blocks, footer].flatMap((block) => (block.length > 0 ? [...block, ''] : []))
  return lines.map((line) => line && ` ${line}`).join('\n')
}

function formatExperiment(experiment: ExperimentSummary, width: number, colors: Colors): string[] {
  const { arms, gates } = experiment
  const distinct = (values: string[]) => inert([...new Set(values)].join(', '))
  const tasks = [...new Set(arms.flatMap((arm) => arm.tasks.map(({ name }) => name)))]
  const title = [
    colors.bold(inert(experiment.name)),
    tasks.length > 3 ? `${tasks.length} tasks` : distinct(tasks.map((task) => basename(task))),
    distinct(arms.map(({ sandbox }) => sandbox)),
    distinct(arms.map(({ agent }) => agent)),
  ]
  const total = (field: 'counted' | 'reused') => arms.reduce((sum, arm) => sum + arm[field], 0)
  const size = `${plural(total('counted'), 'trial')}, ${total('reused')} reused · seed ${experiment.seed}`
  const remarks = [
    ...gates.flatMap((gate) => formatGate(gate, width, colors)),
    ...notesOn(experiment).flatMap((note) => marked(colors.yellow('!'), note, width)),
  ]
  return [
    ...wrap(title.filter(Boolean).join(' · '), width),
    ...(arms.length > 0 ? [colors.dim(size), '', ...formatTable(arms, width, colors)] : []),
    ...(remarks.length > 0 ? ['', ...remarks] : []),
  ]
}

function formatTable(arms: ArmSummary[], width: number, colors: Colors): string[] {
  // A mean over tasks can hide one that always fails, so each gets a row as well.
  const rows = arms.flatMap((arm) => {
    const short = new Set(arm.tasks.map(({ name }) => basename(name))).size === arm.tasks.length
    const tasks = arm.tasks.length > 1 ? arm.tasks : []
    return [
      { label: inert(arm.name), figures: arm },
      ...tasks.map((task) => ({
        label: `  ${inert(short ? basename(task.name) : task.name)}`,
        figures: task,
      })),
    ]
  })
  const groups = COLUMNS.map((group) =>
    group.map(([title, cell]) => ({ title, cells: rows.map(({ figures }) => cell(figures)) })),
  )
  return layOut({ title: 'arm', cells: rows.map(({ label }) => label) }, groups, width, colors.dim)
}

function formatGate(gate: GateResult, width: number, colors: Colors): string[] {
  const { name, status, message, warnings } = gate
  const mark = { passed: colors.green('✓'), failed: colors.red('×'), not_evaluated: '↓' }[status]
  const title = `${inert(name)}${status === 'not_evaluated' ? ' (not evaluated)' : ''}`
  const detail = message && clip(inert(message), GATE_MESSAGE_WIDTH)
  return [
    ...marked(mark, title, width),
    ...(detail ? marked(' ', colors.dim(detail), width) : []),
    ...warnings.flatMap((warning) => marked(`  ${colors.yellow('!')}`, inert(warning), width)),
  ]
}

/** A paragraph that hangs from a mark. */
function marked(mark: string, text: string, width: number): string[] {
  const indent = stringWidth(mark) + 1
  return wrap(text, width - indent).map(
    (line, index) => `${index === 0 ? `${mark} ` : ' '.repeat(indent)}${line}`,
  )
}
