import { expect, test } from 'vitest'
import { cliContract } from '../support/cli-contract.ts'
import { runTrial } from '../support/engine.ts'
import { SOLVE } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'
import { cliAgent, projectWithTasks } from '../support/solving.ts'

cliContract('codex', { version: '0.177.3', rules: 'AGENTS.md' })

test('runs the code that a newer model writes in place of a tool call', async (context) => {
  const input = `await tools.exec_command({ cmd: '${SOLVE}' })`
  const item = { type: 'custom_tool_call', id: 'c1', call_id: 'c1', name: 'exec', input }
  const usage = { input_tokens: 5, output_tokens: 1, total_tokens: 6 }
  const events = [
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id: 'r1', usage } },
  ]
  await using provider = await startProvider('responses', [{ events }, { text: 'Done.' }])
  const agent = cliAgent(context, 'codex', { model: 'openai/gpt-5.6-terra' })
  const trial = await runTrial(projectWithTasks(), { agent }, { env: provider.env })
  expect(trial).toMatchObject({ testsPassed: true, toolCalls: 1, inputTokens: 105 })
  // Without it, the provider would not know the shape of the request.
  expect(provider.requests[0].headers).toHaveProperty('x-openai-internal-codex-responses-lite')
})
