// Grades a workspace from a store of format 6 or below, which kept no times and no deletions.
import { isDeepStrictEqual } from 'node:util'
import { STARTER_TIME } from '../../base/files/attributes.ts'
import type { Tree } from '../../base/files/tree.ts'
import { sameTests } from '../../data/grade-fingerprint.ts'
import { failedIn, type Grade, grade } from '../../parts/grader/grade.ts'
import type { Task } from '../../parts/task/task.ts'
import type { Database, GradeCaveat } from '../../store/tables.ts'
import { storedGrades } from '../../store/work.ts'
import type { PreparedGrading } from '../prepare/grading.ts'

interface OlderWork {
  trialId: number
  task: Task
  workspace: Tree
}

/** Where what is lacking could matter, the trial keeps the grade that the same tests gave it. */
export async function gradeOlderWork(
  { trialId, task, workspace }: OlderWork,
  { tests, expectation, fingerprint }: PreparedGrading,
  { db, signal }: { db: Database; signal: AbortSignal },
): Promise<Grade & { caveat?: GradeCaveat }> {
  const gradeAs = (files: Tree) => grade(tests, expectation, { workspace: files }, signal)
  if (!task.setup) {
    // Of the graders that such a store knew, only a user's own command can run a build.
    if (typeof task.grading?.grader === 'string') return gradeAs(workspace)
    const [one, other] = [
      await gradeAs(inOrder(workspace, 1)),
      await gradeAs(inOrder(workspace, -1)),
    ]
    if (isDeepStrictEqual(failedIn(one.results), failedIn(other.results))) return one
  }
  const earlier = await storedGrades(db, trialId, (other) => sameTests(other, fingerprint))
  const kept = earlier.at(-1)
  return kept ? { ...kept, caveat: 'kept' } : { ...(await gradeAs(workspace)), caveat: 'partial' }
}

/** Gives the files times that rise or fall with their paths, so any two are tried both ways. */
function inOrder(tree: Tree, direction: 1 | -1): Tree {
  return new Map(
    [...tree].map(([path, entry], index) => [
      path,
      { ...entry, mtime: STARTER_TIME + direction * index * 1000 },
    ]),
  )
}
