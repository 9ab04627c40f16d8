import { z } from 'zod'
import { SetupError } from '../../base/errors.ts'
import { strict } from '../../base/input/check.ts'
import { harborScripts, solveCommand } from '../grader/harbor.ts'
import type { PreparedAgent } from './agent.ts'

const NOTHING_USED = {
  inputTokens: 0,
  outputTokens: 0,
  costUsd: 0,
  iterations: 0,
  toolCalls: 0,
  maskedFailures: 0,
}

/** Does nothing: the floor of a task. */
const idleAgent: PreparedAgent = {
  label: 'idle',
  identity: { kind: 'idle' },
  scripted: false,
  paid: false,
  notes: [],
  cannotMeter: () => undefined,
  open: async () => ({
    async run({ report }) {
      report(NOTHING_USED)
      return { reply: '' }
    },
  }),
}

/** Applies the task's solution: its ceiling. */
const referenceAgent: PreparedAgent = {
  ...idleAgent,
  label: 'reference',
  identity: { kind: 'reference' },
  filesFor({ name, solution, container }) {
    if (solution) return container ? { support: harborScripts(solution) } : { workspace: solution }
    throw new SetupError(`reference() needs ${name}/solution, which does not exist. Add it.`)
  },
  open: async ({ sandbox: place, task }) => ({
    async run({ report, record, sandbox }) {
      report(NOTHING_USED)
      if (!task?.container) return { reply: '' }
      const command = solveCommand(place, task)
      const { code, stdout, stderr, truncated } = await sandbox.exec(command)
      record({ type: 'command', run: command.run, code, stdout, stderr, truncated })
      return { reply: '' }
    },
  }),
}

function controlDescriptor<const Kind extends string>(kind: Kind, agent: PreparedAgent) {
  return {
    kind,
    usage: `${kind}()`,
    schema: strict({ kind: z.literal(kind) }),
    capabilities: { byName: true, takesModel: false, takesExtensions: true },
    load: async () => agent,
  }
}

export const idleDescriptor = controlDescriptor('idle', idleAgent)
export const referenceDescriptor = controlDescriptor('reference', referenceAgent)
