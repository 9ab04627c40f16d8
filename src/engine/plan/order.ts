import { hashData } from '../../base/hash.ts'

/**
 * Seeded randomized blocks: a block is one trial of each arm on one task. Each place is drawn
 * from a hash instead of a generator, so the trials left of a resumed run keep their order.
 */
export function inBlocks<Trial>(
  trials: Trial[],
  seed: number,
  place: (trial: Trial) => { arm: string; task: string; number: number },
): Trial[] {
  return trials
    .map((trial) => {
      const { arm, task, number } = place(trial)
      const block = [seed, number, task]
      return { trial, number, draw: hashData(block) + hashData([...block, arm]) }
    })
    .sort((a, b) => a.number - b.number || (a.draw < b.draw ? -1 : 1))
    .map(({ trial }) => trial)
}
