import { plural } from '../../src/base/units.ts'
import { listCounts, listNames } from '../../src/base/words.ts'
import type { Item, Merged, Tally } from '../../src/data/tally.ts'
import type { Colors } from '../terminal/screen.ts'
import { layOut } from '../terminal/table.ts'
import { clip, inert, marked } from '../terminal/text.ts'
import { withInterval } from './cells.ts'
import { type Table, tableOf } from './table.ts'

const IGNORED_SHOWN = 5

const describeItem = ({ id, kind, votes }: Item) => `${id} (${kind}, ${plural(votes, 'vote')})`

export function describeMerge({ name, kept, tied, dropped, note }: Merged): string {
  const lost = dropped.map(({ kind, answers }) => {
    const luck = tied.some((item) => item.kind === kind) ? ', on a tie' : ''
    return `${kind} (picked in ${answers.count} of ${answers.n} answers${luck})`
  })
  return [
    `${name} keeps ${listNames(kept.map(describeItem), Infinity) || 'nothing'}.`,
    tied.length > 0 && `Tied with the last, and left out: ${listNames(tied.map(describeItem))}.`,
    `It drops ${listNames(lost, Infinity) || 'no kind'}.`,
    note,
  ]
    .filter(Boolean)
    .join(' ')
}

export function tallyTables({ kinds, items, viewpoints }: Tally): Table[] {
  const votesOf = (kind: string) =>
    items.filter((item) => item.kind === kind).map(({ id, votes }) => `${inert(id)} ${votes}`)
  const picked = [...kinds.entries()].filter(([, { votes }]) => votes > 0)
  return [
    tableOf(
      kinds,
      ['kind', ({ kind }) => inert(kind)],
      ['answers (95% CI)', ({ answers }) => withInterval(answers)],
      ['votes by item', ({ kind }) => votesOf(kind).join(', ') || '–'],
    ),
    tableOf(
      viewpoints,
      ['viewpoint', ({ viewpoint }) => clip(inert(viewpoint), 80)],
      ...picked.map(
        ([index, { kind }]) =>
          [
            inert(kind),
            (own: Tally['viewpoints'][number]) => `${own.byKind[index]}/${own.answers}`,
          ] as const,
      ),
    ),
  ].filter(({ groups }) => groups.length > 0)
}

/** What was left out of a tally, and which of its conditions don't hold. */
export function tallyNotes({ empty, ignored, validity }: Tally): string[] {
  const reasons = [...new Set(ignored.map(({ why }) => why))].map((why) => [
    why,
    ignored.filter((line) => line.why === why).length,
  ])
  return [
    ...validity.map(
      ({ status, message }) =>
        status !== 'passed' && `${status === 'failed' ? 'Not valid: ' : ''}${message}`,
    ),
    empty.length > 0 && `Left out, having no usable line: ${listNames(empty)}.`,
    ignored.length > 0 &&
      `${plural(ignored.length, 'line')} ignored: ${listCounts(Object.fromEntries(reasons))}.`,
  ].flatMap((note) => note || [])
}

export function formatTally(
  tally: Tally,
  width: number,
  colors: Colors,
  verbose = false,
): string[] {
  const { name, answers, merges, validity } = tally
  const ignored = tally.ignored.filter(({ why }) => verbose || why !== 'header')
  const shown = verbose ? ignored : ignored.slice(0, IGNORED_SHOWN)
  const passed = validity.filter(({ status }) => status === 'passed').map(({ message }) => message)
  return [
    `${colors.bold(`Tally of ${inert(name)}`)} · ${plural(answers, 'answer')}`,
    ...tallyTables(tally).flatMap(({ labels, groups }) =>
      layOut(labels, groups, width, colors.dim),
    ),
    ...merges.flatMap((merge) => marked('·', inert(describeMerge(merge)), width)),
    ...marked(colors.green('✓'), colors.dim(passed.join(' ')), width),
    ...tallyNotes(tally).flatMap((note) => marked(colors.yellow('!'), inert(note), width)),
    ...shown.flatMap(({ answer, line, why, text }) =>
      marked(' ', colors.dim(inert(`${answer}:${line} (${why}): ${text}`)), width),
    ),
  ]
}
