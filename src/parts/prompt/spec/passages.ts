/** A list item with its further lines, a table row, or a paragraph. */
export interface Passage {
  /** The line on which the passage starts, from 1. */
  line: number
  /** On one line, without its list mark. */
  text: string
  kind: 'item' | 'row' | 'paragraph'
  /** The number of an item in a numbered list. */
  number?: string
}

const ITEM = /^(?:[-*+] +|・ *|(\d+)[.)．] +)/

/** A Markdown text's prose. Headings and code blocks are left out. */
export function passagesOf(markdown: string): Passage[] {
  const passages: Passage[] = []
  let open: Passage | undefined
  let fenced = false
  for (const [index, raw] of markdown.split('\n').entries()) {
    const text = raw.trim()
    const fence = /^(```|~~~)/.test(text)
    if (fence) fenced = !fenced
    const mark = ITEM.exec(raw)
    const line = index + 1
    if (fence || fenced || !/[\p{L}\p{N}]/u.test(text) || /^#+ /.test(text)) open = undefined
    else if (text.startsWith('|')) passages.push({ line, text, kind: 'row' })
    else if (open && !mark) open.text += ` ${text}`
    else {
      open = mark
        ? { line, text: raw.slice(mark[0].length).trim(), kind: 'item', number: mark[1] }
        : { line, text, kind: 'paragraph' }
      passages.push(open)
    }
  }
  return passages
}
