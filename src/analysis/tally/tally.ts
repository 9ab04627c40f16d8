import { mean } from 'simple-statistics'
import type { Item, Merged, Tally } from '../../data/tally.ts'
import { rateOf } from '../summary/estimates.ts'
import type { KindMap } from './kinds.ts'
import { type Pick, picksIn } from './picks.ts'
import { validityOf } from './validity.ts'

export interface Answer {
  /** A trial's number, or a file. */
  name: string
  /** The answer's text. Null where the agent left none. */
  text: string | null
  inputHash?: string | null
  viewpoint?: string | null
}

/** All that a merge may go by. `items` are those with a vote, the most voted first. */
export interface Ballot {
  k: number
  items: Item[]
  answers: Pick[][]
}

/** Gives the ids to keep. */
export type MergeFunction = (ballot: Ballot) => string[]

export interface Merge {
  name: string
  merge: MergeFunction
  /** What a reader must know of it. */
  note?: string
}

export const MERGES = {
  majority: ({ items, k }) => items.slice(0, k).map(({ id }) => id),
  /** The best item of every kind that was picked, even past k, and then the next best up to k. */
  'kind-preserving'({ items, k }) {
    const best = items.filter((item) => items.find(({ kind }) => kind === item.kind) === item)
    const rest = items.filter((item) => !best.includes(item)).slice(0, Math.max(0, k - best.length))
    return items.filter((item) => best.includes(item) || rest.includes(item)).map(({ id }) => id)
  },
} satisfies Record<string, MergeFunction>

export interface Count {
  name: string
  map: KindMap
  k: number
  /** Forbidden words that the agents were shown. Absent where that is not known. */
  leaks?: string[]
}

export function ballotOf(given: Answer[], { map: { byId }, k }: Count) {
  const ids = Object.keys(byId)
  const read = given.map((answer) => ({ ...answer, ...picksIn(answer.text ?? '', ids) }))
  const answers = read.map(({ picks }) => picks).filter((picks) => picks.length > 0)
  const items = ids
    .map((id) => ({
      id,
      places: answers
        .map((picks) => picks.findIndex((pick) => pick.id === id))
        .filter((at) => at >= 0),
    }))
    .filter(({ places }) => places.length > 0)
    // A tie goes to the item that the answers put earlier, and then by the order of the map.
    .sort((a, b) => b.places.length - a.places.length || mean(a.places) - mean(b.places))
    .map(({ id, places }) => ({ id, kind: byId[id] as string, votes: places.length }))
  return { read, ballot: { k, items, answers } }
}

export function tallyOf(given: Answer[], count: Count, merges: Merge[]): Tally {
  const { name, k, map } = count
  const { read, ballot } = ballotOf(given, count)
  const { items, answers } = ballot
  const picking = (kind: string, some: Pick[][]) =>
    rateOf(some.map((picks) => Number(picks.some(({ id }) => map.byId[id] === kind))))
  const kinds = [...new Set(Object.values(map.byId))]
    .map((kind) => ({
      kind,
      answers: picking(kind, answers),
      votes: answers.flat().filter(({ id }) => map.byId[id] === kind).length,
    }))
    .sort((a, b) => b.answers.count - a.answers.count || b.votes - a.votes)

  function apply({ name, merge, note }: Merge): Merged {
    const ids = merge(structuredClone(ballot))
    if (!Array.isArray(ids) || ids.some((id) => !Object.hasOwn(map.byId, id))) {
      throw new Error(
        `The merge "${name}" gave ${JSON.stringify(ids)}. It must give a list of known ids.`,
      )
    }
    const kept = [...new Set(ids)].map(
      (id) =>
        items.find((item) => item.id === id) ?? { id, kind: map.byId[id] as string, votes: 0 },
    )
    const cutoff = merge === MERGES.majority ? kept.at(-1)?.votes : undefined
    return {
      name,
      kept,
      tied: items.filter((item) => item.votes === cutoff && !kept.includes(item)),
      dropped: kinds
        .filter(({ kind, votes }) => votes > 0 && !kept.some((item) => item.kind === kind))
        .map(({ kind, answers }) => ({ kind, answers })),
      note: note ?? null,
    }
  }

  return {
    name,
    k,
    answers: answers.length,
    empty: read.filter(({ picks }) => picks.length === 0).map((answer) => answer.name),
    items,
    kinds,
    merges: merges.map(apply),
    viewpoints: [...new Set(read.flatMap(({ viewpoint }) => viewpoint ?? []))].map((viewpoint) => {
      const own = read
        .filter((one) => one.viewpoint === viewpoint && one.picks.length > 0)
        .map(({ picks }) => picks)
      return {
        viewpoint,
        answers: own.length,
        byKind: kinds.map(({ kind }) => picking(kind, own).count),
      }
    }),
    ignored: read.flatMap(({ name: answer, ignored }) =>
      ignored.map((line) => ({ answer, ...line })),
    ),
    validity: validityOf(given, ballot, kinds.length, count.leaks),
  }
}
