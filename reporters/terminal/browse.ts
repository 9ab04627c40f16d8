import pc from 'picocolors'
import { formatValue, isRate } from '../../src/analysis/summary/quantity.ts'
import type { ArmChange, RunDiff } from '../../src/analysis/summary/runs.ts'
import { describeRate } from '../../src/analysis/summary/wording.ts'
import { plural, when } from '../../src/base/units.ts'
import { listNames, taskLabel } from '../../src/base/words.ts'
import type { FoundTrial, ListedRun } from '../../src/store/listing.ts'
import type { StoredRun } from '../../src/store/read.ts'
import { SCRIPTED } from '../content/notes.ts'
import { tableOf } from '../content/table.ts'
import { describeTrial, sectionsOf } from '../content/trial.ts'
import type { ExportedTrial } from '../export/json.ts'
import type { Look } from './screen.ts'
import { layOut } from './table.ts'
import { clip, indented, inert, inertLine, marked, wrap } from './text.ts'

// What `trials list`, `trials show` and `trials diff` print.

export const shortId = (id: string) => id.slice(0, 8)

export function formatRuns(runs: ListedRun[], { columns, color }: Look): string {
  const state = ({ complete, endedAt, failedGates }: ListedRun) =>
    `${complete ? 'complete' : endedAt ? 'incomplete' : 'not ended'}${failedGates > 0 ? `, ${plural(failedGates, 'gate')} failed` : ''}`
  const { labels, groups } = tableOf(
    runs,
    ['run', ({ id }) => shortId(id)],
    ['started (UTC)', ({ startedAt }) => when(startedAt)],
    ['trials', ({ trials, reused }) => `${trials}${reused > 0 ? ` (${reused} reused)` : ''}`],
    ['state', state],
    ['experiments', ({ experiments }) => clip(inert(experiments.join(', ')), 30)],
  )
  return indented([layOut(labels, groups, columns - 2, pc.createColors(color).dim)])
}

export function formatTrials({ experiments }: StoredRun, { color }: Look): string {
  const { bold, dim } = pc.createColors(color)
  return indented(
    experiments.flatMap(({ name, arms }) =>
      arms.map((arm) => {
        const tasks = arm.tasks.map((task) => task.name)
        const lines = arm.trials.map(({ figures }) => {
          const task = tasks.length > 1 ? `${inert(taskLabel(figures.task, tasks))} ` : ''
          return `${dim(shortId(figures.id))}  ${task}#${figures.number}  ${describeTrial(figures)}`
        })
        return [
          bold(inert(`${name} · ${arm.name}${arm.scripted ? ' (scripted model)' : ''}`)),
          ...lines,
        ]
      }),
    ),
  )
}

export function formatTrial(
  { experiment, arm }: FoundTrial,
  trial: ExportedTrial,
  { color }: Look,
): string {
  const { bold, dim, green, red } = pc.createColors(color)
  const head = [
    bold(inert(`${experiment} · ${arm.name} · ${trial.task} #${trial.number}`)),
    describeTrial(trial),
    dim(inert(`${trial.id} · ${arm.agent} · ${arm.sandbox} · ${when(trial.startedAt)} UTC`)),
    ...(arm.scripted ? [SCRIPTED] : []),
  ]
  const sections = sectionsOf(trial).map(({ name, parts }) => [
    bold(name),
    ...parts.flatMap(({ title, text, kind }) => [
      ...(title ? [(kind === 'failure' ? red : dim)(inert(title))] : []),
      // Not wrapped, so that it can be copied as it was.
      ...(text ? text.trimEnd().split('\n') : []).map((line) => {
        const paint =
          kind !== 'diff'
            ? String
            : line.startsWith('+')
              ? green
              : line.startsWith('-')
                ? red
                : String
        return `  ${paint(line.split('\t').map(inertLine).join('\t'))}`.trimEnd()
      }),
    ]),
  ])
  return indented([head, ...sections])
}

export function formatDiff({ runs, arms }: RunDiff, { columns, color }: Look): string {
  const { bold, cyan, dim, red, yellow } = pc.createColors(color)
  const width = columns - 2
  function describe({
    experiment,
    arm,
    on,
    before,
    after,
    changed,
    comparison,
    why,
    worse,
  }: ArmChange): string[] {
    const [from, to] = [before, after].map((side) => {
      if (!side) return 'absent'
      const mean = side.measures[on]?.all.mean ?? null
      return isRate(on)
        ? describeRate(side.rates[on])
        : mean === null
          ? 'no data'
          : formatValue(on, mean)
    })
    const mark =
      comparison?.verdict === 'different' ? (worse ? red : cyan)('≠') : comparison ? cyan('?') : '·'
    return [
      ...wrap(bold(inert(`${experiment} · ${arm}`)), width),
      ...wrap(`${on}: ${from} → ${to}`, width),
      ...(changed.length > 0 ? wrap(`Changed: ${inert(listNames(changed))}.`, width) : []),
      ...marked(mark, why ?? [comparison?.message, ...(comparison?.notes ?? [])].join(' '), width),
      ...(before?.scripted || after?.scripted ? marked(yellow('!'), SCRIPTED, width) : []),
    ]
  }
  const caveat =
    'The runs took place at different times, so a change in the provider or machine would look like a difference.'
  return indented([
    [`${runs.map(shortId).join(' → ')}`],
    ...arms.filter(({ before, after }) => before && after).map(describe),
    (['before', 'after'] as const).flatMap((side, index) => {
      const names = arms
        .filter((arm) => !arm[side])
        .map(({ experiment, arm }) => `${experiment} · ${arm}`)
      return names.length > 0
        ? wrap(
            inert(`Only in the ${index === 0 ? 'second' : 'first'} run: ${listNames(names, 4)}.`),
            width,
          )
        : []
    }),
    wrap(dim(caveat), width),
  ])
}
