import type { TranscriptEvent } from '../record.ts'

// How pytest, unittest, TAP, Jest, Vitest, Go and Cargo start a line about a failure.
const FAILURE =
  /^[ \t]{0,8}(FAILED\b|FAIL[: \t]|(E +)?AssertionError\b|not ok \d|--- FAIL|test result: FAILED|✖ failing tests)/m
const EDITING_TOOL = /write|edit|patch|file_change/i
const EDITING_COMMAND =
  /\b(sed +-\w*i|perl +-\w*i|tee|patch|apply_patch|git +apply)\b|(^|[^\d&=>-])>>? *(?!\/dev\/|\/tmp\/)["']?[\w.$/~]/

/** Counts the times that a command showed failing tests, and the agent then changed a file. */
export class FixCycles {
  count = 0
  readonly #commands = new Set<string>()
  #failing = false

  see(event: TranscriptEvent): void {
    if (event.type === 'tool_call') {
      const command = commandOf(event.input)
      if (command !== undefined) this.#commands.add(event.id)
      const edits = EDITING_TOOL.test(event.name) && !/todo|stdin/i.test(event.name)
      if (this.#failing && (edits || EDITING_COMMAND.test(command ?? ''))) {
        this.count++
        this.#failing = false
      }
    } else if (event.type === 'tool_result' && this.#commands.delete(event.id)) {
      this.#failing ||= FAILURE.test(event.output)
    }
  }
}

function commandOf(input: unknown): string | undefined {
  const { command } = (input ?? {}) as { command?: unknown }
  return typeof command === 'string' ? command : undefined
}
