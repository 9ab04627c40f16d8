import { listNames } from '../../base/words.ts'
import type { On } from '../../data/metrics.ts'
import type { Moments } from '../../stats/means.ts'
import { Undecidable } from '../gate/verdict.ts'
import { goodSign, keyOf } from '../summary/quantity.ts'
import type { Baseline, BaselineFile } from './baseline.ts'
import { describeFigure, figureOf, rateKeyOf } from './baseline.ts'

/** What a baseline must share with the trials that are held against it. */
export type BaselineKey = Pick<Baseline, 'experiment' | 'arm' | 'task' | 'scripted' | 'gradedBy'>

const UPDATE = 'Run it with -u, and commit the file.'

const ofArm = (file: BaselineFile, [first]: BaselineKey[]) =>
  file.baselines.filter(
    ({ experiment, arm }) => experiment === first?.experiment && arm === first.arm,
  )

/** The stored baseline of each of one arm's tasks. With `allowMissing`, of those that have one. */
export function matchingBaselines(
  current: BaselineKey[],
  on: On,
  file: BaselineFile,
  allowMissing = false,
): { baseline: Baseline; figure: Moments }[] {
  const stored = ofArm(file, current)
  const gone = stored.filter(({ task }) => !current.some((one) => one.task === task))
  if (gone.length > 0) {
    throw new Undecidable(
      `The baseline of arm "${gone[0]?.arm}" has ${listNames(gone.map(({ task }) => task))}, which the arm no longer runs. Put ${gone.length > 1 ? 'them' : 'it'} back, or run it with -u and commit the file.`,
    )
  }
  return current.flatMap(({ arm, task, gradedBy, scripted }) => {
    const baseline = stored.find((one) => one.task === task)
    const refuse = (fault: string): never => {
      throw new Undecidable(`The baseline of arm "${arm}" on ${task} ${fault} ${UPDATE}`)
    }
    if (!baseline) return allowMissing ? [] : refuse(`is missing from ${file.shown}.`)
    if (baseline.gradedBy !== gradedBy) refuse('was graded by other tests than these.')
    if (baseline.scripted !== scripted) {
      refuse(`is of a ${baseline.scripted ? 'scripted' : 'real'} model, and these trials are not.`)
    }
    return { baseline, figure: figureOf(baseline, on) ?? refuse(`has no ${rateKeyOf(on)}.`) }
  })
}

/**
 * Puts one arm's `current` baselines in the file, as far as Vitest allows. `news` continues
 * "Baseline written", and `changes` are what a reviewer must see. False where nothing changed.
 */
export function updateBaselines(current: Baseline[], on: On, file: BaselineFile) {
  if (file.update === 'none') return false
  const old = ofArm(file, current)
  if (file.update === 'new') {
    const missing = current.filter(({ task }) => !old.some((baseline) => baseline.task === task))
    if (missing.length === 0) return false
    file.baselines = [...file.baselines, ...missing]
    return {
      news: `, which had none for ${listNames(missing.map(({ task }) => task))}`,
      changes: [],
    }
  }
  const text = (some: Baseline[]) => String(some.map((one) => JSON.stringify(one)).sort())
  if (text(old) === text(current)) return false
  file.baselines = [...file.baselines.filter((baseline) => !old.includes(baseline)), ...current]
  const before = old.flatMap((baseline) => figureOf(baseline, on) ?? [])
  return {
    news: before.length > 0 ? `, in place of ${describeFigure(on, before)}` : ' for the first time',
    changes: changesOf(old, current, on),
  }
}

function changesOf(old: Baseline[], current: Baseline[], on: On): string[] {
  const subject = `The new baseline of arm "${old[0]?.arm}"`
  const gone = old.filter(({ task }) => !current.some((one) => one.task === task))
  // All rates are written anew, so a drop in one that this assertion doesn't ask about counts too.
  const drops = [...new Set<On>([on, 'succeeded'])].flatMap((quantity) => {
    const fallen = old.flatMap((before) => {
      const after = current.find(({ task }) => task === before.task)
      const [then, now] = [before, after].map((one) => one && figureOf(one, quantity))
      if (!then || !now || (now.mean - then.mean) * goodSign(quantity) >= 0) return []
      return `${before.task} (from ${describeFigure(quantity, [then])} to ${describeFigure(quantity, [now])})`
    })
    return fallen.length > 0
      ? `${subject} is worse in ${keyOf(quantity)} on ${listNames(fallen)}. Later runs are held only to that.`
      : []
  })
  const dropped = `${subject} no longer has ${listNames(gone.map(({ task }) => task))}.`
  return gone.length > 0 ? [...drops, dropped] : drops
}
