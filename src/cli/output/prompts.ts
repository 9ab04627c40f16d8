import { basename } from 'node:path'
import { diffLines } from 'diff'
import pc from 'picocolors'
import { termsKept } from '../../../reporters/content/manipulation.ts'
import type { Look } from '../../../reporters/terminal/screen.ts'
import { indented, inert, inertLine, marked, wrap } from '../../../reporters/terminal/text.ts'
import { percent } from '../../base/units.ts'
import { listNames } from '../../base/words.ts'
import type { ShownPrompt } from '../../engine/inspect/prompts.ts'

/** What `trials prompts` prints. */
export function formatPrompts(prompts: ShownPrompt[], { columns, color }: Look): string {
  const { bold, dim, green, red } = pc.createColors(color)
  const width = columns - 2
  const blocks = prompts.map((prompt) => {
    const { experiment, arm, task, madeBy, numbers, n, original } = prompt
    const which = `trial${numbers.length > 1 ? 's' : ''} ${listNames(numbers.map(String))} of ${n}`
    const names = [experiment, arm].map((name) => bold(inert(name)))
    const title = wrap([...names, inert(basename(task)), inert(madeBy), which].join(' · '), width)
    if (prompt.text === null) return [...title, ...marked(red('×'), inert(prompt.fault), width)]
    const [from, to] = [original, prompt.text].map((text) => `${text.trimEnd()}\n`) as [
      string,
      string,
    ]
    const lines = diffLines(from, to).flatMap(({ added, removed, value }) => {
      const [mark, paint] = added ? ['+', green] : removed ? ['-', red] : [' ', dim]
      // Not wrapped, so that it can be copied as the agent gets it.
      return value
        .split('\n')
        .slice(0, -1)
        .map((line) => paint(`${mark} ${inertLine(line)}`.trimEnd()))
    })
    const figures = `length ${percent(prompt.length)} · terms kept ${termsKept(prompt)}`
    return [...title, dim(figures), '', ...lines]
  })
  const footer =
    'No agent was started. The rewrites are stored, and a run will use them. -n shows those of more trials.'
  return indented([...blocks, wrap(dim(footer), width)])
}
