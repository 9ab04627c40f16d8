// The files that runners/javascript/ needs inside a grading sandbox.
import { readdirSync } from 'node:fs'
import { packagePath } from '../../../../base/files/package.ts'
import {
  filterTree,
  movedInto,
  overlay,
  sameEntry,
  type Tree,
  treeOf,
} from '../../../../base/files/tree.ts'
import { runnerFiles } from '../../runner.ts'
import type { ProjectJob } from '../test-runner.ts'
import type { FrameworkName } from './frameworks.ts'
import type { ScriptStep } from './steps.ts'

/** What the scripts read as `job`. */
export interface ScriptJob {
  canary: string
  /** The assertion libraries that the canary tries, beside the runner's own. */
  libraries: string[]
  /** The paths of the author's tests and settings. */
  authors: string[]
  runner?: FrameworkName
  steps?: ScriptStep[]
  /** The tests are those of `hidden/`. */
  hidden?: boolean
  /** The folder of the Vitest that runs `hidden/`, and the author's configuration for it. */
  vitest?: { folder: string; config: string | undefined; hasSetup: boolean }
}

export const ASSERTION_LIBRARIES = ['chai', 'expect', 'expect.js', 'should']

let scripts: Tree | undefined

/** `agentsSettings` are files that were put back, from which Vitest takes aliases and defines. */
export function supportFiles(job: ScriptJob, agentsSettings: Tree = new Map()): Tree {
  scripts ??= runnerFiles(
    ...readdirSync(packagePath('runners/javascript')).map((name) => `javascript/${name}`),
  )
  return overlay(
    scripts,
    treeOf({ 'javascript/job.json': JSON.stringify(job) }),
    movedInto('javascript/agents', agentsSettings),
  )
}

/** The agent's version of the settings, where it has edited some that were then put back. */
export function agentsSettings(
  { workspace, unrestored }: Omit<ProjectJob, 'canary'>,
  starter: Tree,
  isSetting: (path: string) => boolean,
): Tree | undefined {
  const undone = filterTree(
    unrestored,
    (path, entry) =>
      entry.type === 'file' && !sameEntry(entry, workspace.get(path)) && isSetting(path),
  )
  const edited = [...undone].some(([path, entry]) => !sameEntry(entry, starter.get(path)))
  return edited ? undone : undefined
}
