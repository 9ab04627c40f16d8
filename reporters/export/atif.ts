import type { StoredRun } from '../../src/store/read.ts'
import { type ExportedTrial, exportedTrial } from './json.ts'
import { trialsOf } from './rows.ts'

interface Step {
  source: 'system' | 'user' | 'agent'
  message: string
  tool_calls?: { tool_call_id: string; function_name: string; arguments: object }[]
  observation?: { results: { source_call_id?: string; content: string }[] }
}

const SOURCES = { note: 'system', turn: 'user', message: 'agent' } as const

/** Each trial as a trajectory of the Agent Trajectory Interchange Format. */
export async function* trajectoriesOf(run: StoredRun) {
  for (const { place, arm, trial: stored } of trialsOf(run)) {
    const trial = await exportedTrial(stored)
    const { id, task, number, termination, testsPassed, claim } = trial
    const { kind, model } = Object(arm.settings.agent) as { kind: string; model?: unknown }
    const steps = stepsOf(trial)
    yield {
      schema_version: 'ATIF-v1.8',
      session_id: id,
      agent: {
        name: kind,
        version: trial.agentVersion ?? 'unknown',
        model_name: typeof model === 'object' ? 'scripted' : model,
      },
      steps: steps.map((step, index) => ({ step_id: index + 1, ...step })),
      final_metrics: {
        total_prompt_tokens: trial.inputTokens ?? undefined,
        total_completion_tokens: trial.outputTokens ?? undefined,
        total_cost_usd: trial.costUsd ?? undefined,
        total_steps: steps.length,
      },
      extra: { ...place, task, number, termination, testsPassed, claim },
    }
  }
}

function stepsOf({ prompt, transcript, reply }: ExportedTrial): Step[] {
  const steps: Step[] = [{ source: 'user', message: prompt }]
  const stepOfCall = new Map<string, Step>()
  function call(id: string, name: string, input: unknown): void {
    const last = steps.at(-1) as Step
    const step =
      last.source === 'agent' && !last.observation
        ? last
        : { source: 'agent' as const, message: '' }
    if (step !== last) steps.push(step)
    const isObject = typeof input === 'object' && input !== null && !Array.isArray(input)
    step.tool_calls = [
      ...(step.tool_calls ?? []),
      { tool_call_id: id, function_name: name, arguments: isObject ? input : { input } },
    ]
    stepOfCall.set(id, step)
  }
  function result(id: string, content: string): void {
    // A result must be in the step of its call.
    const step = stepOfCall.get(id)
    if (step) {
      step.observation = {
        results: [...(step.observation?.results ?? []), { source_call_id: id, content }],
      }
    } else steps.push({ source: 'system', message: '', observation: { results: [{ content }] } })
  }
  for (const [index, event] of transcript.entries()) {
    if (event.type === 'tool_call') call(event.id, event.name, event.input)
    else if (event.type === 'tool_result') result(event.id, event.output)
    else if (event.type === 'command') {
      call(`command_${index}`, 'shell', { command: event.run })
      result(`command_${index}`, `exit code: ${event.code}\n${event.stdout}${event.stderr}`)
    } else steps.push({ source: SOURCES[event.type], message: event.text })
  }
  if (reply && steps.at(-1)?.message !== reply) steps.push({ source: 'agent', message: reply })
  return steps
}

export async function* exportAtif(run: StoredRun): AsyncGenerator<string> {
  for await (const trajectory of trajectoriesOf(run)) yield `${JSON.stringify(trajectory)}\n`
}
