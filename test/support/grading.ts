import { overlay, treeOf } from '../../src/base/files/tree.ts'
import { calibrate } from '../../src/parts/grader/calibrate.ts'
import { grade } from '../../src/parts/grader/grade.ts'
import { hiddenTestsOf } from '../../src/parts/grader/hidden-tests.ts'
import { loadTask } from '../../src/parts/task/load.ts'
import { provider } from './sandboxes.ts'

const signal = new AbortController().signal

/** Calibrates the task in a folder, and grades trees or files laid over its starter. */
export async function grading(context, path, way = 'unshare') {
  const task = await loadTask(path, { root: path, env: {} })
  const tests = await hiddenTestsOf(task, task.grading, provider(context, way))
  await tests.grader.check(tests.sandboxes)
  const expectation = await calibrate(task, tests, signal)
  const gradeFiles = (files, changes = {}) => {
    const solution = overlay(task.starter, files instanceof Map ? files : treeOf(files))
    return grade(tests, { ...expectation, ...changes }, { workspace: solution }, signal)
  }
  return { task, expectation, grade: gradeFiles }
}

export const statuses = ({ results }) => results.map(({ status }) => status)
