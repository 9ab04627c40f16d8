// Reads INI files, such as tox.ini and setup.cfg, by the rules of pytest's own parser.

export interface IniSection {
  /** The heading's name. Empty for what stands before the first heading. */
  name: string
  /** The section with its heading, as it is written. */
  text: string
}

// Python ends a line at each of these.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const LINE_END = /(?<=[\n\v\f\x1c-\x1e\x85\u2028\u2029]|\r(?!\n))/
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python takes them for white space
const HEADING = /^\ufeff?\[([^#;]*)\][\s\x1c-\x1f\x85]*([#;]|$)/

export function iniSections(text: string): IniSection[] {
  let section = { name: '', text: '' }
  const sections = [section]
  for (const line of text.split(LINE_END)) {
    const name = HEADING.exec(line)?.[1]
    if (name !== undefined) {
      section = { name, text: '' }
      sections.push(section)
    }
    section.text += line
  }
  return sections
}

/** A section's values by key. Undefined where there is no such section. */
export function iniValues(text: string, name: string): Record<string, string> | undefined {
  const section = iniSections(text).find((one) => one.name === name)
  if (!section) return undefined
  const lines = section.text.split(/\r?\n/).filter((line) => !/^\s*([#;]|$)/.test(line))
  const entries = lines.join('\n').matchAll(/^([\w.-]+)\s*[=:](.*(?:\n[ \t].*)*)/gm)
  return Object.fromEntries([...entries].map(([, key, value = '']) => [key, value.trim()]))
}
