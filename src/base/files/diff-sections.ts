// Reads back a diff that `diffTrees` wrote.

import { parsePatch } from 'diff'

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/
const REMARK = /^(.+) (?:was \w+ (\(not shown\))|is (?:now|no longer) executable)$/

/** What a diff says of one file. A file whose mode changed too has two. */
export interface DiffSection {
  path: string
  lines: string[]
  /** Lines added and removed. Null where the file is binary, or the change too large to show. */
  changed: number | null
}

export function sectionsOfDiff(diff: string): DiffSection[] {
  const lines = diff.split('\n')
  const sections: DiffSection[] = []
  // A removed line can look like a header, so each hunk is read by its counts.
  let left = 0
  for (const [index, line] of lines.entries()) {
    const [, path, unshown] = (left === 0 && REMARK.exec(line)) || []
    if (left === 0 && line.startsWith('--- '))
      sections.push({ path: pathIn(`${line}\n${lines[index + 1]}\n`), lines: [], changed: 0 })
    else if (path && !line.startsWith('+++ '))
      sections.push({ path, lines: [], changed: unshown ? null : 0 })
    const section = sections.at(-1)
    if (!section || !line) continue
    section.lines.push(line)
    if (left === 0) {
      const [hunk, before = 1, after = 1] = HUNK.exec(line) ?? []
      left = hunk ? Number(before) + Number(after) : 0
    } else if (line.startsWith(' ')) left -= 2
    else if (/^[+-]/.test(line)) {
      left--
      section.changed = Number(section.changed) + 1
    }
  }
  return sections
}

function pathIn(headers: string): string {
  const { oldFileName = '', newFileName = '' } = parsePatch(headers)[0] ?? {}
  return (newFileName === '/dev/null' ? oldFileName : newFileName).slice('a/'.length)
}
