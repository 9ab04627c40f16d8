import type { AgentContext, AgentResult, PreparedAgent } from './agent.ts'

export function commandAgent(line: string): PreparedAgent {
  async function run({ prompt, number, sandbox, record }: AgentContext): Promise<AgentResult> {
    const env = { TRIAL_NUMBER: String(number) }
    const { code, stdout, stderr, truncated } = await sandbox.exec({
      run: line,
      stdin: prompt,
      env,
    })
    record({ type: 'command', run: line, code, stdout, stderr, truncated })
    if (code === 0) return { reply: stdout }
    const lastWords = stderr.trim().split('\n').at(-1)?.slice(-300)
    const detail = `The command exited with code ${code}${lastWords ? `: ${lastWords}` : '.'}`
    return { reply: stdout, termination: 'agent_error', detail }
  }

  return {
    label: 'command',
    identity: { kind: 'command', run: line },
    scripted: false,
    notes: [],
    cannotMeter: () => "a command's use of a model can't be seen. Remove the limit.",
    open: async () => ({ run }),
  }
}
