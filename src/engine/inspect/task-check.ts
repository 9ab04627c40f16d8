import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import type { TaskCheck, TaskFindings } from '../../analysis/task-check.ts'
import { SetupError } from '../../base/errors.ts'
import { hashTree, overlay, type Tree } from '../../base/files/tree.ts'
import { hashData } from '../../base/hash.ts'
import { readText } from '../../base/input/text.ts'
import {
  lacksReference,
  learnFromReference,
  learnFromStarter,
} from '../../parts/grader/calibrate.ts'
import { countPassed, failedIn, grade, type HiddenTests } from '../../parts/grader/grade.ts'
import { hiddenTestsOf } from '../../parts/grader/hidden-tests.ts'
import { vagueWords } from '../../parts/prompt/spec/vague.ts'
import type { BackendContext } from '../../parts/sandbox/backend.ts'
import type { SandboxSetting } from '../../parts/sandbox/schema.ts'
import { readPart } from '../../parts/task/folder.ts'
import { loadTask } from '../../parts/task/load.ts'
import type { Task } from '../../parts/task/task.ts'
import { remembered } from '../../store/calibrations.ts'
import type { Database } from '../../store/tables.ts'
import type { Environments } from '../prepare/environments.ts'
import { calibrationFingerprint } from '../prepare/grade-fingerprint.ts'

export const DEFAULT_REPEATS = 10

export interface CheckContext extends BackendContext {
  environments: Environments
  repeats: number
  sandbox?: SandboxSetting
  /** Where given, a task that passed and is unchanged is not run again. */
  db?: Database
}

/** Rejects only where a sandbox fails, or on abort. */
export async function runTaskCheck(
  folder: string,
  name: string,
  context: CheckContext,
): Promise<TaskCheck> {
  const { environments, sandbox, repeats, db } = context
  const found: TaskFindings = {
    reference: null,
    starter: null,
    leftOut: [],
    mutants: [],
    problems: [],
  }
  let read: Pick<TaskCheck, 'vague' | 'project' | 'notes'> = { vague: [], project: null, notes: [] }
  try {
    const loaded = await loadTask(folder, context)
    const vague = specsOf(loaded).flatMap(([file, text]) =>
      vagueWords(text).map((word) => ({ file, ...word })),
    )
    read = {
      vague,
      project: projectOf(loaded),
      notes: loaded.container ? [] : (loaded.notes ?? []),
    }
    if (!loaded.grading)
      throw new SetupError('it has no hidden tests to check. Add some in hidden/.')
    const { setupLayer, gradingSandboxes } = await environments.forGrading(loaded, sandbox)
    const { task } = setupLayer
    const tests = await hiddenTestsOf(task, loaded.grading, gradingSandboxes)
    const mutants = mutantsOf(task)
    const run = async () => {
      await tests.grader.check(gradingSandboxes)
      await tryAll(task, tests, mutants, found, context)
      return found
    }
    const hashes = mutants.map(([mutant, files]) => [mutant, hashTree(files)])
    const key = hashData([
      calibrationFingerprint(task, loaded.grading, gradingSandboxes),
      hashes,
      repeats,
    ])
    const sound = ({ problems }: TaskFindings) => problems.length === 0
    return { task: name, ...(await (db ? remembered(db, key, run, sound) : run())), ...read }
  } catch (error) {
    if (!(error instanceof SetupError)) throw error
    return { task: name, ...found, problems: [...found.problems, error.message], ...read }
  }
}

async function tryAll(
  task: Task,
  tests: HiddenTests,
  mutants: [string, Tree][],
  found: TaskFindings,
  context: CheckContext,
): Promise<void> {
  const { signal, onWork, repeats } = context
  onWork(`checking ${task.name} against its reference solution`)
  const learnt = await learnFromReference(task, tests, signal, { least: repeats })
  const note = ({ tests, leftOut }: typeof learnt) => {
    found.reference = lacksReference(task) ? null : { tests: tests.length, repeats }
    found.leftOut = leftOut
  }
  // It is noted first, since the starter may end the check.
  note(learnt)
  const { expectation, grade: starter } = await learnFromStarter(task, tests, learnt, signal)
  note(expectation)
  found.starter = countPassed(starter.results)
  for (const [name, files] of mutants) {
    onWork(`checking ${task.name} against mutants/${name}`)
    const workspace = overlay(task.starter, task.solution, files)
    const { results, passed } = await grade(tests, expectation, { workspace }, signal)
    const unloaded = results.every(({ status }) => status === 'missing')
    found.mutants.push({ name, caughtBy: failedIn(results), unloaded })
    if (!passed) continue
    found.problems.push(
      `mutants/${name} survives: it passes every hidden test. Add a test that it fails, or remove it if it is right.`,
    )
  }
}

function projectOf({ grading, setup }: Task): TaskCheck['project'] {
  if (!grading?.project) return null
  return {
    runner: Object(grading.grader).project ?? 'command',
    cwd: grading.project.cwd,
    setup: setup?.run ?? null,
    hidden: [...grading.hidden.keys()],
  }
}

function mutantsOf({ folder, name }: Task): [string, Tree][] {
  const path = join(folder, 'mutants')
  const entries = existsSync(path)
    ? readdirSync(path).filter((entry) => !/^\.|\.md$/.test(entry))
    : []
  return entries.sort().map((entry) => {
    const files = readPart(join(path, entry), `${name}/mutants/${entry}`)
    if (files) return [entry, files]
    throw new SetupError(
      `mutants/${entry} is not a folder. Give each mutant one, with the files that it changes.`,
    )
  })
}

function specsOf({ folder, name, spec }: Task): [file: string, text: string][] {
  if (spec) return [['instructions', spec]]
  const files = readdirSync(folder).filter((file) => /^spec.*\.md$/.test(file))
  return files.sort().map((file) => [file, readText(join(folder, file), `${name}/${file}`)])
}
