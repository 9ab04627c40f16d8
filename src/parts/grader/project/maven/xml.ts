// Reads and writes a pom.xml, and keeps its comments, white space and entities as they are.
import { XMLParser, XMLValidator } from 'fast-xml-parser'

export interface Element {
  tag: string
  /** The attributes as they are written after the tag. */
  attributes: string
  /** A string is text or a comment, as it is written. */
  children: (Element | string)[]
}

/** With `preserveOrder`, a node is `{ tag: children, ':@': attributes }`. */
type Parsed = { [tag: string]: Parsed[] | string | Record<string, string> }

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  parseTagValue: false,
  processEntities: false,
  trimValues: false,
  commentPropName: '#comment',
  cdataPropName: '#cdata',
})

function nodeOf({ ':@': attributes = {}, ...node }: Parsed): Element | string {
  const [tag = '', value = []] = Object.entries(node)[0] ?? []
  if (!Array.isArray(value)) return String(value)
  const children = value.map(nodeOf)
  if (tag === '#comment') return `<!--${children.join('')}-->`
  if (tag === '#cdata') return `<![CDATA[${children.join('')}]]>`
  const written = Object.entries(attributes)
    .map(([name, text]) => ` ${name}="${String(text).replaceAll('"', '&quot;')}"`)
    .join('')
  return tag.startsWith('?') ? `<${tag}${written}?>\n` : { tag, attributes: written, children }
}

/** The document, as an element with no tag. Undefined where the text is not XML. */
export function parseXml(text: string | undefined): Element | undefined {
  const xml = (text ?? '').trimStart()
  try {
    if (XMLValidator.validate(xml) !== true) return undefined
    return element('', ...(parser.parse(xml) as Parsed[]).map(nodeOf))
  } catch {
    return undefined
  }
}

export function writeXml(node: Element | string): string {
  if (typeof node === 'string') return node
  const inside = node.children.map(writeXml).join('')
  return node.tag ? `<${node.tag}${node.attributes}>${inside}</${node.tag}>` : inside
}

export const element = (tag: string, ...children: Element['children']): Element => ({
  tag,
  attributes: '',
  children,
})

export const elementsOf = (parent: Element | undefined) =>
  (parent?.children ?? []).filter((child) => typeof child !== 'string')

/** The elements at a path of tags below `parent`. */
export const elementsAt = (parent: Element | undefined, ...tags: string[]): Element[] =>
  tags.reduce(
    (found, tag) => found.flatMap(elementsOf).filter((child) => child.tag === tag),
    parent ? [parent] : [],
  )

/** Every element below `parent`, at any depth. */
export const descendants = (parent: Element | undefined): Element[] =>
  elementsOf(parent).flatMap((child) => [child, ...descendants(child)])

/** The text of the first element at a path of tags. Empty where there is none. */
export const textOf = (parent: Element | undefined, ...tags: string[]) =>
  (elementsAt(parent, ...tags)[0]?.children ?? [])
    .filter((child) => typeof child === 'string')
    .filter((child) => !child.startsWith('<!--'))
    .map((child) => child.replace(/^<!\[CDATA\[(.*)\]\]>$/s, '$1'))
    .join('')
    .trim()
