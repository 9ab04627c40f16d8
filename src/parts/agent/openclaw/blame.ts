import type { AgentResult } from '../agent.ts'
import { endingOfError } from './reply.ts'
import type { Transcript } from './transcript.ts'

const RETRY =
  /(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)) \[agent\/embedded\] (transient same-model retry .* reason=(?:rate_limit|server_error|overloaded)\b.*)/g

/**
 * For a sandbox where our gateway doesn't see the calls. OpenClaw retries a failing provider for
 * minutes, which would pass for a slow agent, and tells of that only in its gateway's log.
 */
export function withBlame(
  ending: AgentResult,
  { failure, answeredAt }: Pick<Transcript, 'failure' | 'answeredAt'>,
  log: string,
): AgentResult {
  if (ending.termination !== 'timeout' && ending.termination !== 'agent_error') return ending
  // The reply may only say that the turn failed, while the transcript has the cause.
  const cause = failure ? endingOfError(failure) : undefined
  if (cause?.termination === 'provider_error') return cause
  if (ending.termination !== 'timeout') return ending
  const [, time, retry] = [...log.matchAll(RETRY)].at(-1) ?? []
  if (!time || Date.parse(time) <= answeredAt) return ending
  return { termination: 'provider_error', detail: `The time ran out on OpenClaw's ${retry}` }
}
