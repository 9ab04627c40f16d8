// Leaves Go's dependency files to the agent, but for the libraries that the tests judge with.
import { posix } from 'node:path'
import semver from 'semver'
import { isAtOrBelow, textAt } from '../../../../base/files/tree.ts'
import type { FileMerge, Ownership } from '../../restore.ts'
import { folderOf, inFolder } from '../folders.ts'
import type { Project } from '../test-runner.ts'
import type { GoModule } from './layout.ts'
import { type Directive, directiveOf, requirementsOf, withDirectivesOf } from './mod-file.ts'
import { providerOf, requirementsAt, testModules } from './test-dependencies.ts'

export function goOwnership(project: Project, modules: GoModule[]): (path: string) => Ownership {
  const { starter, reference } = project
  const forTests = testModules(project, modules)
  const required = modules.flatMap((module) => [...requirementsAt(reference, module).keys()])
  const known = [...required, ...modules.map(({ path }) => path)]
  const isForTests = (path = '') => forTests.has(providerOf(path, known) ?? '')
  // A module at a shorter path can hold the library's packages too.
  const canPose = (path = '') =>
    isForTests(path) ||
    (!known.includes(path) && [...forTests].some((held) => isAtOrBelow(held, path)))
  const posesByReplace = ({ verb, words }: Directive) => verb === 'replace' && canPose(words[0])
  const isVendored = (folder: string) => reference.has(inFolder(folder, 'vendor/modules.txt'))

  const mergeGoMod =
    (path: string): FileMerge =>
    (authors, agents) => {
      if (agents === undefined) return textAt(starter, path) === undefined ? undefined : authors
      if (canPose(directiveOf(agents, 'module'))) return authors
      const [theirs, own] = [requirementsOf(authors), requirementsOf(agents)]
      // A vendor folder holds one version, which is the author's.
      const takesVersion = (name: string) =>
        isForTests(name) &&
        theirs.has(name) &&
        (isVendored(folderOf(path)) || isOlder(own.get(name), theirs.get(name)))
      // The hidden tests may be written in the newer language.
      const needsNewerGo = isOlder(directiveOf(agents, 'go'), directiveOf(authors, 'go'))
      return withDirectivesOf(authors, agents, (directive) => {
        if (directive.verb === 'go') return needsNewerGo
        if (directive.verb === 'require') return takesVersion(directive.words[0] ?? '')
        return posesByReplace(directive)
      })
    }

  const mergeGoWork: FileMerge = (authors, agents) =>
    agents === undefined ? authors : withDirectivesOf(authors, agents, posesByReplace)

  const mergeVendorList: FileMerge = (authors = '', agents = '') => {
    const blocks = (text: string, wanted: boolean) =>
      text.split(/^(?=# )/m).filter((block) => canPose(block.split(' ')[1]) === wanted)
    return [...blocks(agents, false), ...blocks(authors, true)].join('')
  }

  const workspaces = [...reference.keys()].filter((path) => posix.basename(path) === 'go.work')
  const vendorRoots = [...workspaces.map(folderOf), ...modules.map(({ folder }) => folder)]
  return (path) => {
    const root = vendorRoots.find((folder) => isAtOrBelow(path, inFolder(folder, 'vendor')))
    if (root !== undefined) {
      const vendored = posix.relative(inFolder(root, 'vendor'), path)
      // Without the folder, Go takes packages from its cache, where the agent changed nothing.
      if (!isVendored(root)) return reference.has(path) ? 'agent' : 'author'
      if (vendored === 'modules.txt') return mergeVendorList
      return isForTests(vendored) ? 'author' : 'agent'
    }
    const name = posix.basename(path)
    if (name === 'go.mod') return mergeGoMod(path)
    if (name === 'go.work') return mergeGoWork
    return name === 'go.sum' || name === 'go.work.sum' ? mergeChecksums : 'agent'
  }
}

function isOlder(version: string | undefined, than: string | undefined): boolean {
  const parsed = (text = '') => semver.parse(text) ?? semver.coerce(text) ?? '0.0.0-0'
  return semver.lt(parsed(version), parsed(than))
}

/** A checksum that nothing uses does no harm, and the hidden tests' modules need theirs. */
const mergeChecksums: FileMerge = (authors, agents) => {
  const own = new Set(agents?.split('\n'))
  const added = (authors?.split('\n') ?? []).filter((line) => line && !own.has(line))
  return added.length === 0 ? agents : `${added.join('\n')}\n${agents ?? ''}`
}
