import { SetupError } from '../../base/errors.ts'
import { agentDescriptor, agentTitle } from '../../parts/agent/registry.ts'
import type { Task } from '../../parts/task/task.ts'
import type { ArmSettings } from './arm-schema.ts'

/** Refuses an arm whose agent can't take what the arm or its tasks would give it. */
export function requireCapabilities({ agent, turns }: ArmSettings, tasks: Task[], subject: string) {
  const { takesTurns, takesExtensions } = agentDescriptor(agent).capabilities
  if (turns?.length && !takesTurns) {
    throw new SetupError(
      `${subject} has turns, but ${agentTitle(agent)} takes only one message. Use builtin() or an agent CLI, or remove turns.`,
    )
  }
  const extended = tasks.find(({ extensions }) => extensions)
  if (extended && !takesExtensions) {
    throw new SetupError(
      `${subject} has the task ${extended.name}, whose skills or MCP servers ${agent.kind}() can't take. Use an agent CLI, or leave the task out with "!${extended.name}".`,
    )
  }
}
