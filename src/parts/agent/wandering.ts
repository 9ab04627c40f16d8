import { hashData } from '../../base/hash.ts'
import { effectOf } from '../../data/actions.ts'
import type { TranscriptEvent } from '../../data/transcript.ts'

// How pytest, unittest, TAP, Jest, Vitest, Go and Cargo start a line about a failure.
const FAILURE =
  /^[ \t]{0,8}(FAILED\b|FAIL[: \t]|(E +)?AssertionError\b|not ok \d|--- FAIL|test result: FAILED|✖ failing tests)/m
const EDITING_COMMAND =
  /\b(sed +-\w*i|perl +-\w*i|tee|patch|apply_patch|git +apply)\b|(^|[^\d&=>-])>>? *(?!\/dev\/|\/tmp\/)["']?[\w.$/~]/

/** Counts, from a transcript as it grows, how directly an agent went about its work. */
export class Wandering {
  readonly totals = {
    toolCalls: 0,
    failedCalls: 0,
    repeatedCalls: 0,
    callsBeforeEdit: 0,
    fixCycles: 0,
  }
  readonly #commands = new Set<string>()
  readonly #seen = new Set<string>()
  #edited = false
  #failing = false

  see(event: TranscriptEvent): void {
    if (event.type === 'command') {
      this.see({ type: 'tool_call', id: '', name: 'shell', input: { command: event.run } })
      this.see({
        type: 'tool_result',
        id: '',
        output: `${event.stdout}\n${event.stderr}`,
        failed: event.code !== 0,
      })
    } else if (event.type === 'tool_call') {
      this.#call(event)
    } else if (event.type === 'tool_result') {
      if (event.failed) this.totals.failedCalls++
      if (this.#commands.delete(event.id)) this.#failing ||= FAILURE.test(event.output)
    }
  }

  #call(call: Extract<TranscriptEvent, { type: 'tool_call' }>): void {
    const { id, name, input } = call
    const effect = effectOf(call)
    const { totals } = this
    // The same call is no new one for being explained in other words.
    const {
      intent: _,
      description: __,
      command: given,
      ...rest
    } = Object(input) as Record<string, unknown>
    const command = typeof given === 'string' ? given.replace(/^(\s*#.*\n)+/, '').trim() : undefined
    const key = hashData([name, command ?? given, rest])
    totals.toolCalls++
    if (this.#seen.has(key)) totals.repeatedCalls++
    this.#seen.add(key)
    if (effect.type === 'command') this.#commands.add(id)

    const edits =
      effect.type === 'edit' ||
      (effect.type === 'command' && EDITING_COMMAND.test(command ?? effect.run))
    this.#edited ||= edits
    if (!this.#edited) totals.callsBeforeEdit++
    if (edits && this.#failing) totals.fixCycles++
    if (edits) this.#failing = false
  }
}
