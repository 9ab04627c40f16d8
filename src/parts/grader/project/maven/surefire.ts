// Changes Surefire's settings just enough that the canary runs and every test is reported.
import { fileEntry, type Tree } from '../../../../base/files/tree.ts'
import { hashData } from '../../../../base/hash.ts'
import { inFolder } from '../folders.ts'
import { isTestPlugin } from './merge-pom.ts'
import type { MavenModule } from './modules.ts'
import { descendants, type Element, element, elementsOf, textOf, writeXml } from './xml.ts'

/** The canary's class name fits Surefire's usual patterns, at both ends. */
export const canaryClass = (canary: string) => `trials.Test_${canary}_Test`
/** Reports have it in their names, so none that the agent left or its code writes is read. */
export const reportSuffix = (canary: string) => `run${hashData(canary).slice(0, 12)}`

// A pom's own values would win over these properties.
const OVERRIDDEN = ['testFailureIgnore', 'skipAfterFailureCount', 'disableXmlReport']
export const surefireOptions = (canary: string) => [
  '-Dmaven.test.failure.ignore=true',
  '-Dsurefire.skipAfterFailureCount=0',
  '-DdisableXmlReport=false',
  `-Dsurefire.reportNameSuffix=${reportSuffix(canary)}`,
]

/** The poms that had to change, and the arguments to use. */
export function admitCanary(modules: MavenModule[], args: string, canary: string) {
  const name = canaryClass(canary)
  const plugins = modules.flatMap(({ pom }) => descendants(pom).filter(isTestPlugin))
  const settings = plugins.flatMap(descendants)
  const pattern = `**/${name.replace(/.*\./, '')}.java`
  // What to add to each setting or property that chooses tests.
  const additions = new Map([
    ['groups', name],
    ['test', name.replace(/.*\./, '')],
  ])
  for (const setting of settings) {
    const property = /^\$\{([^}]+)\}$/.exec(textOf(setting))?.[1]
    const addition = additions.get(setting.tag)
    if (property && addition) additions.set(property, addition)
  }
  function widened(key: string, value: string): string {
    const addition = additions.get(key)
    const onlyExcludes = addition !== name && value.split(',').every((one) => /^\s*!/.test(one))
    const chooses = addition && value && !onlyExcludes && !/^\$\{[^}]+\}$/.test(value)
    return chooses ? `${value},${addition}` : value
  }

  function widen(node: Element): void {
    const value = widened(node.tag, textOf(node))
    if (value !== textOf(node)) node.children.push(value.slice(textOf(node).length))
  }
  const before = modules.map(({ pom }) => pom && writeXml(pom))
  const properties = modules
    .flatMap(({ pom }) => descendants(pom).filter(({ tag }) => tag === 'properties'))
    .flatMap(elementsOf)
  for (const node of new Set([...settings, ...properties])) widen(node)
  for (const node of settings) {
    node.children = node.children.filter(
      (child) => typeof child === 'string' || !OVERRIDDEN.includes(child.tag),
    )
    if (node.tag === 'includes' && elementsOf(node).length > 0) {
      node.children.push(element('include', pattern))
    }
    if (node.tag === 'reportNameSuffix') {
      node.children = [`${textOf(node)}-${reportSuffix(canary)}`]
    }
  }

  const poms: Tree = new Map(
    modules.flatMap(({ folder, pom }, index) => {
      const text = pom && writeXml(pom)
      return text && text !== before[index] ? [[inFolder(folder, 'pom.xml'), fileEntry(text)]] : []
    }),
  )
  const option = /(?<=^|\s)(["']?)-D([\w.-]+)=("[^"]*"|'[^']*'|(?:(?<=["']-D[\w.-]+=)[^"']*|\S*))/g
  const widenedArgs = args.replace(option, (whole, _quote, key: string, word: string) => {
    const value = word.replace(/^["']|["']$/g, '')
    return whole + widened(key, value).slice(value.length)
  })
  return { poms, args: widenedArgs }
}
