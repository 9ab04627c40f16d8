// A scorer that measures a change's size, and asks a clean sandbox whether a TODO was left.
import type { Scorer } from 'vitest-trials'

export default {
  values: { addedLines: { kind: 'measure' }, noTodo: { kind: 'rate' } },
  async score({ diff }, { exec }) {
    if (diff === null) return { values: { addedLines: null, noTodo: null } }
    const added = diff.match(/^\+(?!\+\+ )/gm) ?? []
    const { code, stdout } = await exec({ run: 'grep -rn TODO .' })
    return {
      values: { addedLines: added.length, noTodo: code === 1 },
      findings: code === 0 ? [{ kind: 'TODO', message: stdout }] : [],
    }
  },
} satisfies Scorer
