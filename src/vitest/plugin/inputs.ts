import { existsSync } from 'node:fs'
import { join, posix, relative, resolve } from 'node:path'
import picomatch from 'picomatch'
import { isFile, isWithin, resolveUserPath } from '../../base/files/paths.ts'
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
  const scorerPaths = [scorers]
    .flat()
    .map((one) => loose(one).path ?? loose(loose(one).judge).labels)
  const { skills, mcp } = loose(agent)
  const servers = Object.values(loose(mcp))
    .flatMap((server) => [loose(server).command, loose(server).args].flatMap(texts))
    .map((word) => resolve(root, word))
  const sources = [...Object.values(loose(files)), loose(agent).model, loose(prompt).model]
    .map(loose)
    .filter(({ kind }) => kind === 'file' || kind === 'scripted')
  return [
    ...ofTasks,
    ...texts(skills).map((path) => resolveUserPath(root, path)),
    ...servers.filter(isFile),
    ...[loose(harness).path ?? harness, narrator, add, loose(sandbox).module, scorerPaths]
      .flatMap(texts)
      .map((path) => resolve(root, path)),
    ...sources.flatMap(({ path }) => texts(path)).map((path) => resolveUserPath(root, path)),
  ]
}

/** Whether the arm rests on a file. Beyond `inputsOf`, that takes in its programs and deleted tasks. */
export async function dependsOn(arm: Pick<DeclaredArm, 'options'>, root: string) {
  const { task, agent, files } = loose(arm.options)
  const { path, mount, node } = loose(agent)
  const committed = Object.values(loose(files)).map((source) => loose(source).path)
  const paths = [
    ...inputsOf(arm, root),
    ...[path, mount, node, committed].flatMap(texts).map((one) => resolveUserPath(root, one)),
  ]
  const modules = paths.filter((one) => /\.[cm]?[jt]s$/.test(one) && existsSync(one))
  const { ownFilesOf } = await import('../../base/module/imports.ts')
  const imported = await Promise.all(modules.map((one) => ownFilesOf(one).catch(() => [])))
  const inTask = picomatch(
    texts(task).map((pattern) => posix.join(pattern, '**')),
    { dot: true },
  )
  return (file: string) =>
    inTask(relative(root, file)) ||
    [...paths, ...imported.flat()].some((input) => isWithin(file, input))
}
