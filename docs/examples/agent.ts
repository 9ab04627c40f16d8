// An agent with no model: it writes the first number of its prompt to answer.txt.
import type { Agent } from 'vitest-trials'

export default {
  async run({ prompt, sandbox, record }) {
    const [number = 'none'] = /\d+/.exec(prompt) ?? []
    const effect = { type: 'edit' as const, paths: ['answer.txt'] }
    record({ type: 'tool_call', id: '1', name: 'answer', input: { number }, effect })
    const { code, stderr } = await sandbox.exec({ run: 'cat > answer.txt', stdin: `${number}\n` })
    record({ type: 'tool_result', id: '1', output: stderr, failed: code !== 0 })
    return { reply: `Done: ${number}` }
  },
} satisfies Agent
