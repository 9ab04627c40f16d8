import { randomUUID } from 'node:crypto'
import { StartError } from '../../../base/errors.ts'
import { packageFile } from '../../../base/files/package.ts'
import { Lines, parseJson } from '../../../base/lines.ts'
import { quote } from '../../../base/shell.ts'
import type { Spend } from '../../../data/record.ts'
import type { Usage } from '../../provider/model.ts'
import { priceOfCalls } from '../../provider/price.ts'
import { SandboxError } from '../../sandbox/sandbox.ts'
import type { OpenAgent, TrialContext } from '../agent.ts'
import type { Cli, Launch } from '../cli/cli.ts'
import { putFile, TranscriptWriter } from '../cli/events.ts'
import { withBlame } from './blame.ts'
import { configFor } from './config.ts'
import { loggedRuns, type OpenclawReply, readReply } from './reply.ts'
import { Transcript } from './transcript.ts'

const REPLY_BYTES = 32 * 2 ** 20
const LOG_LENGTH = 8000
// No call this short reaches a long-context price.
const SHORT_CALL_TOKENS = 100_000
const NO_TOOLS =
  'NemoClaw gave the agent no tools, as it does from v0.0.141 for a long prompt or one that it takes for research, and our setting against that did not hold. The trial says nothing of the agent. Use the local or docker sandbox.'

export const openclawCli: Cli = {
  program: { name: 'openclaw', package: 'openclaw', testedVersion: '2026.9.6' },
  providers: ['anthropic', 'openai', 'ollama', 'gemini'],
  revision: 1,
  reserved: [
    '--model',
    '--local',
    '--json',
    '--timeout',
    '--agent',
    '--session-id',
    '--message',
    '-m',
  ],
  async open(launch) {
    const { sandbox, access } = launch
    if (access) await putFile(sandbox, '"$HOME/.openclaw/openclaw.json"', configFor(launch, access))
    return turn(launch)
  },
}

/** Behind our gateway it runs by itself. In NemoClaw it is a client of OpenClaw's own gateway. */
function turn(launch: Launch): OpenAgent {
  const { sandbox, argv, args, env, access } = launch
  let reply: OpenclawReply | undefined

  return {
    async run({ prompt, limits, signal }) {
      // Our gateway can cut off a turn at once, and keeps a clock of its own. Without it, only
      // this limit ends a turn that has outlived its client.
      const seconds = access ? 2_000_000 : Math.ceil(Number(limits.timeMs) / 1000)
      const words = [
        ...[...argv, 'agent', ...(access ? ['--local'] : []), '--agent', 'main', '--json'],
        ...['--session-id', randomUUID(), '--timeout', String(seconds), ...args],
      ]
      const file = '"$TMPDIR/prompt"'
      const run = `cat > ${file} && exec ${words.map(quote).join(' ')} --message-file ${file}`
      const exit = await sandbox.exec({ run, env, stdin: prompt, maxBytes: REPLY_BYTES }, signal)
      reply = readReply(exit)
      if (access || exit.aborted) return reply.ending
      await confirmStart(launch, reply, signal)
      return reply.ending
    },

    stands: ({ termination = 'completed' }) =>
      Boolean(access) || (termination === 'completed' && !reply?.toolless),

    async conclude(ending, context) {
      const transcript = await readTranscript(launch, context)
      const log = (await sandbox.logs?.()) ?? ''
      const runs = new Set([...(reply?.runIds ?? []), ...loggedRuns(log), ...transcript.runIds])
      context.report({ invocations: runs.size || null, ...spendOf(launch, transcript, reply) })
      if (ending.termination && log.trim()) {
        context.record({ type: 'note', text: `The sandbox's log:\n${log.slice(-LOG_LENGTH)}` })
      }
      const told = { reply: ending.reply ?? transcript.lastText }
      if (access) return { ...ending, ...told }
      if (reply?.toolless) throw new StartError(NO_TOOLS)
      const blamed = withBlame(ending, transcript, log)
      const { routeAdvice } = launch.sandboxes
      if (routeAdvice && blamed.termination === 'provider_error' && transcript.calls.length === 0) {
        return { ...blamed, ...told, detail: `${blamed.detail} ${routeAdvice}` }
      }
      return { ...blamed, ...told }
    },
  }
}

/** Where no turn began, nothing of the agent was measured. After that, a crash is its own. */
async function confirmStart(
  launch: Launch,
  reply: OpenclawReply,
  signal: AbortSignal,
): Promise<void> {
  const { ending, runIds, usage, unreachable } = reply
  if (ending.termination !== 'agent_error' || runIds.length > 0 || usage) return
  const { code, stdout } = await printEvents(launch, signal)
  if (code !== 0 || stdout) return
  if (unreachable) throw new SandboxError(String(ending.detail))
  throw new StartError(`OpenClaw began no turn. Check its args. ${ending.detail}`)
}

function printEvents(
  { sandbox, argv, env }: Launch,
  signal: AbortSignal,
  onStdout?: (chunk: Buffer) => void,
) {
  // The Node that runs OpenClaw can read its database.
  const node = argv.length > 1 ? quote(String(argv[0])) : 'node'
  const run = `cd / && ${node} --no-warnings --input-type=module`
  const stdin = packageFile('runners/openclaw-transcript.mjs')
  return sandbox.exec({ run, stdin, env, onStdout, maxBytes: 2000 }, signal)
}

async function readTranscript(launch: Launch, context: TrialContext) {
  const steps = new TranscriptWriter(context)
  const transcript = new Transcript(steps)
  const lines = new Lines((line) => transcript.see(parseJson(line)))
  const { code, stderr } = await printEvents(launch, context.signal, (chunk) => lines.add(chunk))
  if (code !== 0) steps.say('note', `OpenClaw's transcript could not be read: ${stderr}`)
  else if (transcript.calls.length > 0) steps.begin()
  return transcript
}

/** The reply leaves out subagents, and the transcript may have been lost, so the fuller one counts. */
function spendOf({ price }: Launch, { calls }: Transcript, reply?: OpenclawReply): Partial<Spend> {
  const sum = (all: Usage[], amount: (usage: Usage) => number) =>
    all.reduce((total, usage) => total + amount(usage), 0)
  const tokens = (all: Usage[]) => sum(all, (usage) => usage.inputTokens + usage.outputTokens)
  const told = reply?.usage ? [reply.usage] : []
  const usages = tokens(told) > tokens(calls) ? told : calls
  const toolCalls = calls.length === 0 ? reply?.toolCalls : undefined
  const callsIn = (usage: Usage) =>
    usages === calls
      ? 1
      : reply?.iterations || Math.ceil(usage.inputTokens / SHORT_CALL_TOKENS) || 1
  if (tokens(usages) === 0) return { toolCalls, iterations: reply?.iterations }
  return {
    toolCalls,
    inputTokens: sum(usages, (usage) => usage.inputTokens),
    outputTokens: sum(usages, (usage) => usage.outputTokens),
    costUsd: price && sum(usages, (usage) => priceOfCalls(price, usage, callsIn(usage))),
    iterations: Math.max(reply?.iterations ?? 0, calls.length) || null,
    spendIncomplete: !reply?.usage || reply.ending.termination === 'timeout',
  }
}
