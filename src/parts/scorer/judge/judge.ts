// Has a model pass or fail a trial's work.

import { resolve } from 'node:path'
import { SetupError } from '../../../base/errors.ts'
import { hashData } from '../../../base/hash.ts'
import { cannotPrice } from '../../agent/pricing.ts'
import { askModel } from '../../provider/ask.ts'
import { chooseModel, isPaid } from '../../provider/choose.ts'
import { keysOf } from '../../provider/route.ts'
import type { JudgedTask, PreparedJudge, PreparedScorer } from '../scorer.ts'
import { readLabels } from './labels.ts'
import { instructionsFor, workToJudge } from './question.ts'
import type { JudgeSettings } from './schema.ts'
import { readVerdict } from './verdict.ts'

/** Raise it when the same work could be put to a judge, or its reply read, in another way. */
const JUDGE_REVISION = 1
const NO_WORK = { passed: false, reason: 'The agent left no workspace that could be kept.' }

export async function prepareJudge(
  { name, judge: options }: JudgeSettings,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<PreparedJudge> {
  const { rubric, repeats, maxOutputTokens } = options
  const labels = options.labels
    ? readLabels(resolve(root, options.labels), options.labels, name)
    : undefined
  const chosen = await chooseModel(options, root, env)
  await chosen.model.check({ tools: false })
  const paid = isPaid(options)

  function question(task: JudgedTask, criterion: string, repeat: number): PreparedScorer {
    const system = instructionsFor(criterion)
    const asked = { judge: name, expectation: rubric ? undefined : criterion, repeat }
    return {
      name: `judge(${name}) ${hashData(criterion).slice(0, 8)} ${repeat}`,
      identity: [JUDGE_REVISION, chosen.model.identity, system, task.spec],
      readsTests: false,
      async score(trial, { signal }) {
        if (trial.diff === null)
          return { values: {}, verdict: { ...asked, ...NO_WORK, costUsd: null } }
        const prompt = workToJudge(task, trial)
        const answer = await askModel(
          chosen,
          { system, prompt, maxOutputTokens, trial: repeat },
          signal,
        )
        const read =
          answer.text === null ? { passed: null, reason: answer.fault } : readVerdict(answer.text)
        return { values: {}, verdict: { ...asked, ...read, costUsd: answer.costUsd } }
      },
    }
  }

  return {
    description: { name, model: chosen.name, scripted: !chosen.route, paid, labels },
    secrets: chosen.route ? keysOf(chosen.route) : [],
    notes: chosen.notes,
    unpriced: paid ? cannotPrice('costUsd', chosen, 'judge') : undefined,
    questionsOn(task) {
      const criteria = rubric ? [rubric] : [...new Set(task.expectations)]
      if (criteria.length === 0) {
        throw new SetupError(
          `the judge "${name}" asks about each task's expectations, and ${task.name} has none. List them in its task.yaml, under "expectations".`,
        )
      }
      return criteria.flatMap((criterion) =>
        Array.from({ length: repeats }, (_, index) => question(task, criterion, index + 1)),
      )
    },
  }
}
