import { explained, SetupError } from '../../base/errors.ts'
import type { Memo } from '../../base/memo.ts'
import type { Metric } from '../../data/metrics.ts'
import { MEASURES, RATES } from '../../data/metrics.ts'
import { scorerDescriptor } from '../../parts/scorer/registry.ts'
import type { Declaration } from '../plan/comparisons.ts'
import { parseArm } from './arm-schema.ts'

/** The values that the scorers of one experiment's arms give. Each name must mean one thing. */
export async function scoredMetricsOf(
  { arms, metrics = [] }: Declaration,
  root: string,
  memo: Memo,
): Promise<Metric[]> {
  const taken = [...RATES, ...MEASURES, ...metrics.map(({ name }) => name)]
  const scored = new Map<string, Metric>()
  for (const arm of arms.filter(({ options }) => Object(options).scorers)) {
    const { scorers = [] } = parseArm(arm)
    await explained(`Arm "${arm.name}": `, async () => {
      const loaded = await memo.once(['scorers', root, scorers], () =>
        Promise.all(scorers.map((one) => scorerDescriptor(one).metrics(one, root))),
      )
      for (const metric of loaded.flat()) {
        const { name, scorer, judged } = metric
        const { scorer: rival, judged: rivalJudged } = scored.get(name) ?? metric
        if (judged && rivalJudged && judged !== rivalJudged) {
          throw new SetupError(
            `two judges are named "${name}", and differ in model or rubric. Give every arm the same one, or rename one.`,
          )
        }
        if (taken.includes(name) || rival !== scorer) {
          const other = rival === scorer ? 'a rate or measure' : `a value of ${rival}`
          throw new SetupError(`${scorer} gives "${name}", and ${other} has that name. Rename one.`)
        }
        scored.set(name, metric)
      }
    })
  }
  return [...scored.values()]
}
