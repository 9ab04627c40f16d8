import pc from 'picocolors'
import type { ExperimentSummary, RunSummary } from '../../src/analysis/summary/summary.ts'
import { detailTables } from '../content/details.ts'
import { formatDiagnoses } from '../content/diagnosis.ts'
import { notesOn } from '../content/notes.ts'
import {
  legendOf,
  mainTable,
  type Remark,
  remarksOn,
  settingOf,
  sizeOf,
  stateOf,
} from '../content/overview.ts'
import { formatTally } from '../content/tally.ts'
import type { Colors, Look } from './screen.ts'
import { layOut } from './table.ts'
import { clip, indented, inert, marked, wrap } from './text.ts'

/** For a gate, whose message can be any error's. */
const DETAIL_WIDTH = 600

/** A run's results as text for a terminal of the given width. */
export function formatSummary(run: RunSummary, look: Look): string {
  const colors = pc.createColors(look.color)
  const width = look.columns - 2
  const blocks = run.experiments.map((experiment) =>
    formatExperiment(experiment, width, colors, look.verbose),
  )
  const { more = '--reporter=verbose' } = look
  const legend = legendOf(run) + (look.verbose || !more ? '' : ` ${more} shows more.`)
  const { spending, warnings } = stateOf(run)
  const asides = [
    ...(run.experiments.some(({ arms }) => arms.length > 0) ? [legend] : []),
    ...spending,
  ]
  const footer = [
    ...asides.flatMap((text) => wrap(colors.dim(text), width)),
    ...warnings.flatMap((text) => marked(colors.yellow('!'), text, width)),
  ]
  return indented([...blocks, footer])
}

function formatExperiment(
  experiment: ExperimentSummary,
  width: number,
  colors: Colors,
  verbose = false,
): string[] {
  const { name, arms, diagnoses, tallies } = experiment
  const tables = arms.length > 0 ? [mainTable(arms), ...detailTables(experiment, verbose)] : []
  const remarks = [
    ...remarksOn(experiment).flatMap((remark) => formatRemark(remark, width, colors)),
    ...notesOn(experiment).flatMap((note) => marked(colors.yellow('!'), note, width)),
  ]
  return [
    ...wrap([colors.bold(inert(name)), ...settingOf(experiment)].join(' · '), width),
    ...(arms.length > 0 ? [colors.dim(sizeOf(experiment))] : []),
    ...tables.flatMap(({ labels, groups }) => ['', ...layOut(labels, groups, width, colors.dim)]),
    ...formatDiagnoses(diagnoses, width, colors, verbose),
    ...tallies.flatMap((tally) => ['', ...formatTally(tally, width, colors, verbose)]),
    ...(remarks.length > 0 ? ['', ...remarks] : []),
  ]
}

function formatRemark(
  { mark, tone, title, detail, warnings }: Remark,
  width: number,
  colors: Colors,
): string[] {
  const paint = {
    good: colors.green,
    bad: colors.red,
    warn: colors.yellow,
    plain: colors.cyan,
    none: String,
  }[tone]
  return [
    ...marked(paint(mark), title, width),
    ...(detail
      ? marked(' ', colors.dim(tone === 'plain' ? detail : clip(detail, DETAIL_WIDTH)), width)
      : []),
    ...warnings.flatMap((warning) => marked(`  ${colors.yellow('!')}`, warning, width)),
  ]
}
