// Keeps the author's test settings in a pom.xml, and the agent's other edits.
import type { FileMerge } from '../../restore.ts'
import {
  descendants,
  type Element,
  elementsAt,
  elementsOf,
  parseXml,
  textOf,
  writeXml,
} from './xml.ts'

/** `fixed` is as the author has it. `needed` is the author's only where the agent has none. */
type Claim = 'fixed' | 'needed' | undefined
type ClaimOf = (node: Element, parent: Element) => Claim

const TEST_PROPERTY =
  /^(maven\.(test|surefire)\..*|(surefire|failsafe|junit|testng)\b.*|skipTests|test|(excluded)?[gG]roups|(in|ex)cludeJUnit5Engines|argLine|jvm|fork(Count|Mode)|reuseForks|parallel\w*|threadCount\w*|enableAssertions|failIfNoTests|disableXmlReport|dependenciesToScan|childDelegation)$/
const TEST_LIBRARY = /^(junit|org\.(junit|testng|opentest4j|hamcrest|apache\.maven\.surefire))\b/
const FIXED_IN: Record<string, RegExp> = {
  build: /^(test\w+|directory|outputDirectory|extensions)$/,
  // Another file could hold settings that no merge has seen.
  parent: /^relativePath$/,
  configuration: /^test(Includes|Excludes)$/,
  properties: TEST_PROPERTY,
}
// These say which plugin, profile or execution an element is, and when it applies.
const IDENTIFYING = /^(id|groupId|artifactId|version|activation)$/

export const isTestPlugin = (node: Element) =>
  node.tag === 'plugin' && /surefire|failsafe|\$/.test(textOf(node, 'artifactId'))

function claimByKind(node: Element, parent: Element): Claim {
  if (isTestPlugin(node) || FIXED_IN[parent.tag]?.test(node.tag)) return 'fixed'
  if (node.tag === 'execution') {
    const goals = elementsAt(node, 'goals', 'goal').map((goal) => textOf(goal))
    const words = [textOf(node, 'phase'), ...goals, /^default-.*/.exec(textOf(node, 'id'))]
    return /test/i.test(words.join()) ? 'fixed' : undefined
  }
  if (node.tag !== 'dependency') return undefined
  // A jar from the workspace could hold classes with the names of JUnit's.
  if (TEST_LIBRARY.test(textOf(node, 'groupId')) || textOf(node, 'systemPath')) return 'fixed'
  return textOf(node, 'scope') === 'test' ? 'needed' : undefined
}

/** A property goes with the settings that use it, in whichever module they are. */
function claimsOf(poms: Element[]): ClaimOf {
  const properties = new Map<string, Claim>()
  const claimOf: ClaimOf = (node, parent) =>
    claimByKind(node, parent) ??
    (parent.tag === 'properties' ? properties.get(node.tag) : undefined)
  const parents = poms.flatMap(descendants)
  for (let isGrowing = true; isGrowing; ) {
    isGrowing = false
    for (const parent of parents) {
      for (const node of elementsOf(parent)) {
        const claim = claimOf(node, parent)
        for (const [, name = ''] of claim ? writeXml(node).matchAll(/[$@]\{(.+?)\}/g) : []) {
          if ([claim, 'fixed'].includes(properties.get(name))) continue
          properties.set(name, claim)
          isGrowing = true
        }
      }
    }
  }
  return claimOf
}

const keyOf = (node: Element) =>
  [node.tag, ...['id', 'artifactId', 'type', 'classifier'].map((tag) => textOf(node, tag))].join()

/** What an element says, without its comments and white space. */
const meaningOf = (node: Element): string =>
  `<${node.tag}${node.attributes}>${textOf(node)}${elementsOf(node).map(meaningOf).join('')}</>`

/** `poms` are all of the author's. */
export function pomMerge(poms: Element[]): FileMerge {
  const claimOf = claimsOf(poms)

  /** The claimed parts of an element that the agent lacks. Undefined where it has none. */
  function claimedIn(node: Element, parent: Element): Element | undefined {
    if (claimOf(node, parent)) return node
    const parts = elementsOf(node).map((child) => claimedIn(child, node))
    if (!parts.some(Boolean)) return undefined
    if (node.tag === 'plugin') return node
    const children = elementsOf(node).flatMap(
      (child, index) => parts[index] ?? (IDENTIFYING.test(child.tag) ? child : []),
    )
    return { ...node, children }
  }

  function merge(authors: Element | undefined, agents: Element): Element {
    const unmatched = elementsOf(authors)
    const decides = authors?.tag === 'profile' && claimedIn(authors, authors) !== undefined
    const isFixed = (node: Element | undefined) =>
      node && (claimOf(node, agents) === 'fixed' || (decides && node.tag === 'activation'))
    const children = agents.children.flatMap((child): Element['children'] => {
      if (typeof child === 'string') return [child]
      const index = unmatched.findIndex((one) => keyOf(one) === keyOf(child))
      const [theirs] = index < 0 ? [] : unmatched.splice(index, 1)
      if (isFixed(child) || isFixed(theirs)) return theirs ? [theirs] : []
      return [merge(theirs, child)]
    })
    const lost = unmatched.flatMap((one) => (isFixed(one) ? one : (claimedIn(one, agents) ?? [])))
    return { ...agents, children: [...children, ...lost] }
  }

  return (authors, agents) => {
    const own = parseXml(agents)
    // Maven refuses a broken file. The first line makes sure that its laxer parser does too.
    if (!own) return agents && agents !== authors ? `This file is not XML.\n${agents}` : agents
    const merged = merge(parseXml(authors), own)
    return meaningOf(merged) === meaningOf(own) ? agents : writeXml(merged)
  }
}
