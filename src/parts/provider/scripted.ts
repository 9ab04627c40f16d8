import { dirname, relative, resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { z } from 'zod'
import { hashData } from '../../base/hash.ts'
import { strict } from '../../base/input/check.ts'
import { readText } from '../../base/input/text.ts'
import { readYaml } from '../../base/input/yaml.ts'
import { type Model, ModelError, type Request } from './model.ts'

const CHARACTERS_PER_TOKEN = 4

const pattern = z.string().refine((source) => {
  try {
    return Boolean(new RegExp(source))
  } catch {
    return false
  }
}, 'It must be a regular expression.')

const turnSchema = strict({
  say: z.string().default(''),
  calls: z.array(z.looseObject({ tool: z.string(), from: z.string().optional() })).default([]),
  waitMs: z.number().nonnegative().max(86_400_000).optional(),
  usage: strict({ input: z.int().nonnegative(), output: z.int().nonnegative() }).optional(),
})

export const scriptSchema = strict({
  cases: z
    .array(
      strict({
        prompt: z.string().optional(),
        matches: pattern.optional(),
        results: pattern.optional(),
        trials: z.array(z.int().positive()).optional(),
        turns: z.array(turnSchema).min(1),
      }),
    )
    .min(1),
})

/** A script, and the files that its calls take their contents from. */
export function scriptFiles(root: string, path: string): string[] {
  const file = resolve(root, path)
  const calls = readYaml(file, path, scriptSchema).cases.flatMap(({ turns }) =>
    turns.flatMap((turn) => turn.calls),
  )
  return [file, ...calls.flatMap(({ from }) => (from ? resolve(dirname(file), from) : []))]
}

/** A deterministic stand-in for a model, which plays the turns of a YAML or JSON file. */
export function scriptedModel(root: string, path: string): Model {
  const file = resolve(root, path)
  const cases = readYaml(file, path, scriptSchema).cases.map((script) => ({
    ...script,
    turns: script.turns.map((turn) => ({
      ...turn,
      calls: turn.calls.map(({ tool, from, ...input }) => {
        if (from === undefined) return { name: tool, input }
        const source = resolve(dirname(file), from)
        return {
          name: tool,
          input: { ...input, content: readText(source, relative(root, source)) },
        }
      }),
    })),
  }))

  function nextTurn({ messages, trial }: Request) {
    const prompt = messages[0]?.role === 'user' ? messages[0].text : ''
    const outputs = messages
      .flatMap((message) => (message.role === 'tool' ? message.results : []))
      .map(({ output }) => output)
    const script = cases.find(
      ({ prompt: part = '', matches = '', results, trials }) =>
        prompt.includes(part) &&
        new RegExp(matches, 'i').test(prompt) &&
        (trials?.includes(trial) ?? true) &&
        (!results || outputs.some((output) => new RegExp(results, 'i').test(output))),
    )
    const index = messages.filter(({ role }) => role === 'assistant').length
    const turn = script?.turns[index] ?? script?.turns.at(-1)
    if (turn) return { ...turn, index }
    throw new ModelError(
      'request',
      `${path} has no case for the prompt of trial ${trial}. Add one.`,
    )
  }

  return {
    identity: { script: hashData(cases) },
    unsent: [],
    check: async () => {},
    async complete(request, { signal, onUsage }) {
      const { say, calls, waitMs, usage, index } = nextTurn(request)
      if (waitMs) await setTimeout(waitMs, undefined, { signal })
      onUsage({
        inputTokens: usage?.input ?? tokensIn([request.system, request.tools, request.messages]),
        outputTokens: usage?.output ?? tokensIn([say, calls]),
        cacheReadTokens: 0,
        cacheWriteTokens: 0,
      })
      const numbered = calls.map((call, place) => ({ id: `call_${index}_${place}`, ...call }))
      return { text: say, calls: numbered, stop: 'end' }
    },
  }
}

function tokensIn(data: unknown): number {
  return Math.ceil(JSON.stringify(data).length / CHARACTERS_PER_TOKEN)
}
