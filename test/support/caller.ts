import { runTrial } from './engine.ts'
import { folder } from './folders.ts'
import { answerTask } from './project.ts'

const messages = [{ role: 'user', content: 'Go.' }]

/** How a program calls each API from its usual variables: `[variable, path, body]`. */
const CALLS = {
  anthropic: ['ANTHROPIC_BASE_URL', '/v1/messages', { messages, max_tokens: 9, stream: true }],
  openai: ['OPENAI_BASE_URL', '/chat/completions', { messages, stream: true }],
  responses: ['OPENAI_BASE_URL', '/responses', { input: 'Go.', stream: true }],
  ollama: ['OLLAMA_HOST', '/api/chat', { messages, stream: true }],
  gemini: [
    'GOOGLE_GEMINI_BASE_URL',
    '/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse',
    { contents: [{ role: 'user', parts: [{ text: 'Go.' }] }] },
  ],
}

/**
 * A `command` agent with a model. Its program is `code`, which has `call(more, init)` for one model
 * call, and `base` for the gateway's address.
 */
export function callerArm(wire, provider, code, agent = {}) {
  const [variable, path, body] = CALLS[wire]
  const program = `import { execSync } from 'node:child_process'
const base = process.env.${variable}
const call = (more, init) => fetch(base + '${path}', {
  method: 'POST',
  body: JSON.stringify({ ...${JSON.stringify(body)}, model: process.env.TRIAL_MODEL, ...more }),
  ...init,
})
const text = async (more, init) => (await call(more, init)).text()
${code}`
  return {
    agent: { kind: 'command', run: 'node agent.mjs', model: provider.model, ...agent },
    files: { 'agent.mjs': program },
  }
}

/** One trial of such an agent. */
export function runCaller(
  wire,
  provider,
  code,
  { agent = {}, env = {}, root = undefined, ...arm } = {},
) {
  const options = { ...callerArm(wire, provider, code, agent), ...arm }
  return runTrial(root ?? folder(answerTask()), options, { env: { ...provider.env, ...env } })
}
