// Grades a Rust repository with `cargo test`.
import { posix } from 'node:path'
import { SetupError } from '../../../../base/errors.ts'
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import type { Ownership } from '../../restore.ts'
import { hasTestName } from '../../test-paths.ts'
import { folderOf, inFolder, upwardFrom } from '../folders.ts'
import type { Project, ProjectRunner, TestRunner } from '../test-runner.ts'
import { Canaries } from './canary.ts'
import { CargoArguments } from './command.ts'
import { cratesOf, testFilesOf, twinOf } from './crates.ts'
import { testLibraries } from './dependencies.ts'
import { mergeInlineTests } from './inline-tests.ts'
import { cargoInstall, workspaceManifests } from './install.ts'
import { cargoManifestMerge } from './manifest-merge.ts'
import { CHECKSUMS, cargoManifestIn, crateFolders, MANIFEST, workspaceOf } from './packages.ts'
import { runCargoTests } from './run.ts'

/** These can name another compiler, or a program to run in place of each test binary. */
const TOOL_SETTINGS = /(^|\/)(\.cargo(\/config(\.toml)?)?|rust-toolchain(\.toml)?)$/

export const cargoRunner: TestRunner = { locate, open }

function locate(reference: Tree, paths: string[]): string | undefined {
  if (paths.length === 0) return cargoManifestIn(reference, '') && ''
  const sources = paths.filter((path) => path.endsWith('.rs'))
  // A fix may change nothing of its tests but their data.
  const telling = sources.length > 0 ? sources : paths.filter((path) => !hasTestName(path))
  const packages = crateFolders(reference)
  const roots = telling.flatMap((path) => {
    const home = upwardFrom(folderOf(path)).find((folder) => packages.includes(folder))
    return home === undefined ? [] : workspaceOf(reference, home)
  })
  return roots.sort((a, b) => a.length - b.length)[0]
}

function open(project: Project): ProjectRunner {
  const { starter, reference, cwd } = project
  if (!cargoManifestIn(reference, cwd)) {
    throw new SetupError(
      `it has no valid ${MANIFEST} in ${cwd || 'its root'}. Name the folder of its package or workspace with grader: { project: cargo, cwd }.`,
    )
  }
  const args = new CargoArguments(project)
  const crates = cratesOf(reference)
  const testFiles = testFilesOf(crates, cratesOf(starter))
  const mixed = crates.flatMap(({ files }) => files.filter((file) => file.hasInlineTests))
  return {
    tools: ['cargo'],
    install: { run: cargoInstall(project, args), tools: ['cargo'] },
    isTestFile: (path) => testFiles.has(path),
    withInlineTests: [...new Set(mixed.map(({ path }) => path))],
    ownerOf: ownership(project),
    extraFiles: (job) => ({ workspace: new Canaries(crates, job.canary).files(job, starter) }),
    run(sandbox, { canary }, signal) {
      const canaries = new Canaries(crates, canary)
      return runCargoTests({ sandbox, cwd, args, crates, canaries, canary, signal })
    },
  }
}

function ownership({ starter, reference, cwd }: Project): (path: string) => Ownership {
  const libraries = testLibraries(workspaceManifests(reference, cwd))
  const built = `${inFolder(workspaceOf(reference, cwd), 'target')}/`
  return (path) => {
    const name = posix.basename(path)
    if (TOOL_SETTINGS.test(path) || (name === CHECKSUMS && starter.has(path))) return 'author'
    if (path.startsWith(built)) return 'agent'
    if (name === MANIFEST) return cargoManifestMerge(textAt(starter, path), libraries)
    if (!name.endsWith('.rs')) return 'agent'
    return (authors = textAt(reference, twinOf(path)) ?? '', agents) => {
      const starters = textAt(starter, path) ?? textAt(starter, twinOf(path)) ?? ''
      return agents === undefined ? undefined : mergeInlineTests({ authors, starters, agents })
    }
  }
}
