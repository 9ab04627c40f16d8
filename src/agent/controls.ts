import { SetupError } from '../errors.ts'
import type { PreparedAgent } from './agent.ts'

/** Does nothing: the floor of a task. */
export const idleAgent: PreparedAgent = {
  label: 'idle',
  identity: { kind: 'idle' },
  scripted: false,
  notes: [],
  cannotMeter: () => undefined,
  open: async () => ({
    async run({ report }) {
      report({ inputTokens: 0, outputTokens: 0, costUsd: 0, iterations: 0, toolCalls: 0 })
      return { reply: '' }
    },
  }),
}

/** Applies the task's solution: its ceiling. */
export const referenceAgent: PreparedAgent = {
  ...idleAgent,
  label: 'reference',
  identity: { kind: 'reference' },
  filesFor({ name, solution }) {
    if (solution) return solution
    throw new SetupError(`reference() needs ${name}/solution, which does not exist. Add it.`)
  },
}
