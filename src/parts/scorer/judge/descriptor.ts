import { explained } from '../../../base/errors.ts'
import { hashData } from '../../../base/hash.ts'
import { scriptFiles } from '../../provider/scripted.ts'
import type { ScorerDescriptor } from '../scorer.ts'
import { judgeSchema } from './schema.ts'

export const judgeDescriptor = {
  kind: 'rate',
  usage: 'judge(name, { model, rubric })',
  schema: judgeSchema,
  files: ({ judge: { labels, model } }, root) => [
    ...(labels ? [labels] : []),
    ...(typeof model === 'object' ? scriptFiles(root, model.path) : []),
  ],
  async metrics({ name, judge: { model, rubric } }) {
    const judged = hashData({ model, rubric }).slice(0, 8)
    return [{ name, kind: 'rate', better: 'higher', scorer: `judge("${name}")`, judged }]
  },
  load: (settings, root, env) =>
    explained(`it has the judge "${settings.name}", but `, async () =>
      (await import('./judge.ts')).prepareJudge(settings, root, env),
    ),
} satisfies ScorerDescriptor<typeof judgeSchema>
