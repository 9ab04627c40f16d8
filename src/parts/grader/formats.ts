import { createRequire } from 'node:module'
import type * as Xml from 'fast-xml-parser'
import { Parser, type Result } from 'tap-parser'
import type { TestResult } from '../../data/record.ts'
import type { ReportedResult } from './grader.ts'

/** Reads JUnit XML or TAP, whichever the text is. Null where it is broken XML. */
export function parseReport(text: string): ReportedResult[] | null {
  const trimmed = text.trimStart()
  if (!trimmed.startsWith('<')) return parseTap(trimmed)
  return junitCases(trimmed)?.map(namedInFull) ?? null
}

/** A `testcase` element. `name` is its own, without those of its class and suites. */
export interface JunitCase extends ReportedResult {
  suites: (string | undefined)[]
  classname: string | undefined
}

function namedInFull({ suites, classname, name, ...result }: JunitCase): ReportedResult {
  const whole = [...new Set([...suites, classname]), name].filter(Boolean).join(' > ')
  // pytest and JUnit put a case's parameters in brackets after the name of its test.
  const [, parameters] = /^[\w.]+(?:\(.*?\))?(\[.*\])$/s.exec(name) ?? []
  return { ...result, name: whole, group: parameters && whole.slice(0, -parameters.length) }
}

/** With `preserveOrder`, an element is `{ tag: children, ':@': attributes }`. */
type XmlNode = Record<string, unknown>

/** Reads a JUnit report's cases, and gives null where the XML is broken. */
export function junitCases(xml: string): JunitCase[] | null {
  // Loaded only here, since most reports are not XML.
  const { XMLParser, XMLValidator } = createRequire(import.meta.url)(
    'fast-xml-parser',
  ) as typeof Xml
  if (XMLValidator.validate(xml) !== true) return null
  const parser = new XMLParser({
    preserveOrder: true,
    ignoreAttributes: false,
    attributeNamePrefix: '',
    parseTagValue: false,
    htmlEntities: true,
  })
  try {
    return casesIn(parser.parse(xml) as XmlNode[], [])
  } catch {
    // It refuses entity bombs and endless nesting.
    return null
  }
}

const attributes = (node: XmlNode) => (node[':@'] ?? {}) as Record<string, string | undefined>
const children = (node: XmlNode, tag: string) => (node[tag] ?? []) as XmlNode[]

function casesIn(
  nodes: XmlNode[],
  suites: (string | undefined)[],
  suiteFile?: string,
): JunitCase[] {
  return nodes.flatMap((node) => {
    const { name, classname, file = suiteFile } = attributes(node)
    if ('testsuites' in node) return casesIn(children(node, 'testsuites'), suites)
    if ('testsuite' in node) return casesIn(children(node, 'testsuite'), [...suites, name], file)
    if (!('testcase' in node)) return []
    return { suites, classname, name: name ?? '', file, ...verdict(node) }
  })
}

function verdict(testcase: XmlNode): Omit<TestResult, 'name'> {
  const inside = children(testcase, 'testcase')
  const failure = inside.find((node) => 'failure' in node || 'error' in node)
  if (failure) {
    const [body] = [...children(failure, 'failure'), ...children(failure, 'error')]
    return {
      status: 'failed',
      message: attributes(failure).message ?? String(body?.['#text'] ?? ''),
    }
  }
  // GoogleTest and CTest say it in an attribute.
  const notRun = /^(notrun|disabled|skipped)$/.test(attributes(testcase).status ?? '')
  return { status: notRun || inside.some((node) => 'skipped' in node) ? 'skipped' : 'passed' }
}

function parseTap(text: string): TestResult[] {
  const results: TestResult[] = []
  function listen(parser: Parser, path: () => string[]): void {
    parser.on('child', (child: Parser) => listen(child, () => [...path(), child.name]))
    let left = Infinity
    let seen = 0
    parser.on('plan', ({ start, end }: { start: number; end: number }) => {
      left = end - start + 1 - seen
    })
    parser.on('assert', (point: Result) => {
      seen++
      // `prove -v` ends with an "ok" of its own.
      if (left-- <= 0) return
      const name = [...path(), point.name || `test ${point.id}`].filter(Boolean).join(' > ')
      if (point.skip || point.todo) results.push({ name, status: 'skipped' })
      else if (point.ok) results.push({ name, status: 'passed' })
      else {
        const diagnostics = point.diag as { message?: unknown; error?: unknown } | null
        const message = diagnostics?.message ?? diagnostics?.error
        results.push({ name, status: 'failed', ...(typeof message === 'string' && { message }) })
      }
    })
  }
  const parser = new Parser()
  listen(parser, () => [])
  parser.end(text.replaceAll('\r\n', '\n'))
  return results
}
