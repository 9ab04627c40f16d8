// What a commit adds to the source and to the tests, as lines.

import { diffLines } from 'diff'
import type { Tree } from '../../base/files/tree.ts'
import { textAt } from '../../base/files/tree.ts'
import type { Task } from '../../parts/task/task.ts'
import { isCodePath } from './selection.ts'

/** A Rust file's test module, which ends at the first brace that is indented as it is. */
const INLINE_TESTS = /^([ \t]*)#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*mod \w+ \{\n[\s\S]*?\n\1\}$/gm
const COMMENT = /^\s*(\/\/|#(?![[!])|\/?\*)/

export interface AddedLines {
  path: string
  /** The file is not in the starter. */
  isNew: boolean
  lines: string[]
}

export interface Additions {
  source: AddedLines[]
  tests: AddedLines[]
  /** The text of all the starter's code, its tests too. */
  before: string
}

export const isComment = (line: string) => COMMENT.test(line)

/** The lines of code among them, as one text. */
export const codeOfLines = (files: AddedLines[]) =>
  files.flatMap(({ lines }) => lines.filter((line) => !isComment(line))).join('\n')

export function additionsOf({ starter, solution = new Map(), grading }: Task): Additions {
  function added(tree: Tree, paths: string[], part = (text: string) => text): AddedLines[] {
    return paths
      .map((path) => {
        const [old, now] = [starter, tree].map((files) => part(textAt(files, path) ?? ''))
        const lines = diffLines(old ?? '', now ?? '')
          .flatMap((change) => (change.added ? change.value.split(/\r?\n/) : []))
          .filter((line) => line.trim())
        return { path, isNew: !starter.has(path), lines }
      })
      .filter(({ lines }) => lines.length > 0)
  }
  const hidden = grading?.hidden ?? new Map()
  const code = [...solution.keys()].filter(isCodePath)
  const isText = (path: string) => !textAt(hidden, path)?.includes('\0')
  const inline = (text: string) => `${text.match(INLINE_TESTS)?.join('\n') ?? ''}\n`
  return {
    source: added(solution, code, (text) => text.replace(INLINE_TESTS, '')),
    tests: [
      ...added(hidden, [...hidden.keys()].filter(isText)),
      ...added(
        solution,
        code.filter((path) => path.endsWith('.rs')),
        inline,
      ),
    ],
    before: [...starter.keys()]
      .filter(isCodePath)
      .map((path) => textAt(starter, path))
      .join('\n'),
  }
}
