// A scorer of the user's own.

import { z } from 'zod'
import { explained, messageOf, SetupError } from '../../base/errors.ts'
import { check, strict } from '../../base/input/check.ts'
import { text } from '../../base/input/values.ts'
import type { Metric } from '../../data/metrics.ts'
import { SandboxError } from '../sandbox/sandbox.ts'
import type { PreparedScorer, Scorer, ScorerDescriptor } from './scorer.ts'

const schema = strict({ kind: z.literal('module'), path: text })

const valuesSchema = z
  .record(
    text,
    strict({
      kind: z.enum(['rate', 'measure'], "Give { kind: 'rate' } or { kind: 'measure' }."),
      better: z.enum(['higher', 'lower']).optional(),
    }),
  )
  .refine(
    (values) => Object.keys(values).length > 0,
    "Name at least one, as in { small: { kind: 'rate' } }.",
  )

const load = ({ path }: z.output<typeof schema>, root: string) =>
  explained(`its scorer is ${path}, but `, () => loadScorer(path, root))

export const moduleScorerDescriptor = {
  kind: 'module',
  usage: 'scorer(path)',
  schema,
  modules: ({ path }) => [path],
  metrics: async (settings, root) => (await load(settings, root)).metrics ?? [],
  load,
} satisfies ScorerDescriptor<typeof schema>

async function loadScorer(path: string, root: string): Promise<PreparedScorer> {
  const { loadModule } = await import('../../base/module/load.ts')
  const { hash, value } = await loadModule(root, path)
  const scorer = value as Scorer
  if (typeof scorer?.score !== 'function') {
    throw new SetupError(
      'its default export must be an object with values, and a score(trial) method.',
    )
  }
  const declared = check(valuesSchema, scorer.values, () => 'its values', 'key')
  const metrics = Object.entries(declared).map(
    ([name, { kind, better }]): Metric => ({
      name,
      kind,
      better: better ?? (kind === 'rate' ? 'higher' : 'lower'),
      scorer: path,
    }),
  )
  const scoreSchema = scoreSchemaFor(metrics)
  return {
    // The store keeps a score under this name, which must not pass for one of ours.
    name: `scorer(${metrics.map(({ name }) => name).join(', ')})`,
    identity: hash,
    readsTests: true,
    metrics,
    async score(trial, context) {
      let result: unknown
      try {
        result = await scorer.score(trial, context)
      } catch (error) {
        // A sandbox's failure may pass, and is tried again. A fault of the module would recur.
        if (error instanceof SandboxError) throw error
        throw new SetupError(`score() of ${path} threw: ${messageOf(error)}`)
      }
      return check(scoreSchema, result, () => `The result of score() of ${path}`, 'key')
    },
  }
}

function scoreSchemaFor(metrics: Metric[]) {
  const values = metrics.map(
    ({ name, kind }) => [name, (kind === 'rate' ? z.boolean() : z.number()).nullable()] as const,
  )
  return strict(
    {
      values: strict(Object.fromEntries(values)),
      findings: z.array(strict({ kind: text, message: z.string() })).optional(),
    },
    Object.fromEntries(metrics.map(({ name }) => [name, 'Put it under "values".'])),
  )
}
