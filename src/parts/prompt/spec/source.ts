const MOST_LINES = 12

/** The lines of a test, found by its name among the hidden files. Null where they can't be. */
export function sourceOf(test: string, files: Record<string, string>): string | null {
  const title = (test.split(/::| > /).at(-1) as string).replace(/\[.*\]$| \(\d+\)$/, '')
  const likeliestFirst = Object.entries(files).sort(
    ([a], [b]) => Number(test.includes(b)) - Number(test.includes(a)),
  )
  const declares = (line: string) =>
    [`${title}(`, `${title}'`, `${title}"`, `${title}\``].some((text) => line.includes(text))
  for (const [, text] of likeliestFirst) {
    const lines = text.split(/\r?\n/)
    const start = lines.findIndex(declares)
    if (start < 0) continue
    const indentOf = (line = '') => line.search(/\S|$/)
    const indent = indentOf(lines[start])
    const rest = lines.slice(start + 1, start + MOST_LINES)
    const end = rest.findIndex((line) => line.trim() && indentOf(line) <= indent)
    const closes = /^\s*[})]/.test(rest[end] ?? '')
    const own = [lines[start] as string, ...(end < 0 ? rest : rest.slice(0, end + Number(closes)))]
    return own
      .map((line) => line.slice(indent))
      .join('\n')
      .trimEnd()
  }
  return null
}
