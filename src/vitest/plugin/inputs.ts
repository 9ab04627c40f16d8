import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { resolveUserPath } from '../../base/files/paths.ts'
import type { DeclaredArm } from '../../data/arm.ts'
import { findTasks } from '../../parts/task/find.ts'
import { TASK_PARTS } from '../../parts/task/native.ts'
import { formatOf } from '../../parts/task/registry.ts'

type Loose = Record<string, unknown>

const loose = (value: unknown): Loose => Object(value)
const texts = (value: unknown) => [value].flat().filter((one) => typeof one === 'string')

/**
 * The files and folders that an arm reads as data. Its options may be faulty and its files
 * missing, since mending those is an edit too.
 */
export function inputsOf({ options }: Pick<DeclaredArm, 'options'>, root: string): string[] {
  const { task, spec = 'spec.md', files, agent, prompt, harness, sandbox, scorers } = loose(options)
  const ofTasks = texts(task).flatMap((pattern) => {
    try {
      return findTasks(root, [pattern]).flatMap((folder) => [
        ...texts(spec).map((file) => resolve(folder, file)),
        ...[...TASK_PARTS, 'Dockerfile', 'mutants'].map((part) => join(folder, part)),
        ...(existsSync(join(folder, 'Dockerfile')) || formatOf(folder) ? [folder] : []),
      ])
    } catch {
      return resolve(root, pattern)
    }
  })
  const { narrator, add } = loose(loose(agent).tools)
  const scorerPaths = [scorers].flat().map((one) => loose(one).path)
  const sources = [...Object.values(loose(files)), loose(agent).model, loose(prompt).model]
    .map(loose)
    .filter(({ kind }) => kind === 'file' || kind === 'scripted')
  return [
    ...ofTasks,
    ...[loose(harness).path ?? harness, narrator, add, loose(sandbox).module, scorerPaths]
      .flatMap(texts)
      .map((path) => resolve(root, path)),
    ...sources.flatMap(({ path }) => texts(path)).map((path) => resolveUserPath(root, path)),
  ]
}
