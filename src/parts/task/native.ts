// Loads a task in our own format.
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { distance } from 'fastest-levenshtein'
import { explained, SetupError } from '../../base/errors.ts'
import { Intake } from '../../base/files/intake.ts'
import { changesBetween, isAtOrBelow, overlay, type Tree } from '../../base/files/tree.ts'
import { readYaml } from '../../base/input/yaml.ts'
import type { TaskImage } from '../../data/container.ts'
import { toolsNamedIn } from '../sandbox/tools/known.ts'
import { checkout } from './checkout.ts'
import { FETCHED, unpackCheckout } from './fetched.ts'
import { readPart } from './folder.ts'
import type { ProjectFiles } from './project.ts'
import type { CheckoutContext } from './remote.ts'
import { gitFolderFor, isInGitFolder } from './repository.ts'
import type { GraderSetting, Task } from './task.ts'
import { type TaskFile, taskFileSchema } from './task-file.ts'

const PATCH = 'solution.patch'
const HIDDEN_PATCH = 'hidden.patch'
const SECRET_PARTS = ['hidden', HIDDEN_PATCH, 'solution', PATCH, FETCHED]
export const TASK_PARTS = ['task.yaml', 'workspace', 'hidden', HIDDEN_PATCH, 'solution', PATCH]

export function readTaskFile(folder: string, name: string): TaskFile {
  const file = join(folder, 'task.yaml')
  return existsSync(file) ? readYaml(file, `${name}/task.yaml`, taskFileSchema) : {}
}

export async function loadNative(
  folder: string,
  name: string,
  context: CheckoutContext,
): Promise<Task> {
  const part = (child: string) => readPart(join(folder, child), `${name}/${child}`)
  refuseSlips(folder, name)
  const settings = readTaskFile(folder, name)
  const source =
    unpackCheckout(folder, name) ??
    (await explained(`${name}/task.yaml: `, () => checkout(settings, folder, context)))
  const starter = overlay(source?.starter ?? new Map(), part('workspace'))
  const change = source?.fixed && changesBetween(source.starter, source.fixed)
  const files = {
    starter,
    change,
    hidden: await folderOrPatch('hidden', { folder, name, starter }, context),
    solution: await folderOrPatch('solution', { folder, name, starter }, context),
  }
  const { grading, solution } = await gradingOf(name, settings, files)
  if (!grading?.project && existsSync(join(folder, HIDDEN_PATCH))) {
    throw new SetupError(
      `${name}/${HIDDEN_PATCH} needs "fix" or "grader: { project }". Add one, or put the tests in hidden/.`,
    )
  }

  const history = [...starter.keys()].find(isInGitFolder)?.replace(/(^|\/)\.git\/.*/, '$1.git')
  const madeRepository =
    (settings.git ?? Boolean(settings.fix)) &&
    ![...starter.keys()].some((path) => isAtOrBelow(path, '.git'))
  const { runner, cwd } = grading?.project ?? {}
  const install = settings.setup === undefined ? runner?.install : undefined
  const line = install
    ? { run: install.run, secrets: [], inferred: true }
    : settings.setup || undefined
  const shared = source?.forSetup && overlay(source.forSetup, part('workspace'))
  const setup = line && { ...line, starter: shared }
  const tools = [
    ...(settings.tools ?? []),
    ...(runner ? [...runner.tools, ...(install?.tools ?? toolsNamedIn(setup?.run ?? ''))] : []),
    ...(madeRepository || settings.git ? ['git'] : []),
  ]
  const notes = [
    ...(source?.gaps ?? []).map((gap) => `In ${name}, ${gap}`),
    history &&
      `The starter of ${name} has its own ${history}, so the answer may be in its history.`,
    cwd && `${name} is graded by the tests that run in ${cwd}, and by no others of its repository.`,
  ]
  return {
    name,
    folder,
    starter: madeRepository ? overlay(starter, await gitFolderFor(starter, context)) : starter,
    madeRepository,
    grading,
    solution,
    setup,
    tools: [...new Set(tools)].sort(),
    network: settings.network ?? false,
    image: imageOf(folder, name, settings.image),
    requiredTerms: settings.requiredTerms ?? [],
    expectations: settings.expectations,
    checks: settings.checks,
    secretParts: SECRET_PARTS,
    notes: notes.flatMap((note) => note || []),
  }
}

async function folderOrPatch(
  part: 'hidden' | 'solution',
  { folder, name, starter }: Pick<Task, 'folder' | 'name' | 'starter'>,
  context: CheckoutContext,
) {
  const files = readPart(join(folder, part), `${name}/${part}`)
  const patch = `${part}.patch`
  if (!existsSync(join(folder, patch))) return files
  if (files) throw new SetupError(`${name} has both ${part}/ and ${patch}. Remove one.`)
  const { readPatch } = await import('./patch.ts')
  return readPatch(join(folder, patch), `${name}/${patch}`, starter, context)
}

async function gradingOf(
  name: string,
  { grader: given, fix, workspace, timeoutMs }: TaskFile,
  files: Omit<ProjectFiles, 'hidden'> & { hidden: Tree | undefined },
): Promise<Pick<Task, 'grading' | 'solution'>> {
  const { starter, hidden, solution } = files
  const isCommand = typeof given === 'object' && 'run' in given
  if (fix || (typeof given === 'object' && !isCommand)) {
    const { resolveProject } = await import('./project.ts')
    const setting = typeof given === 'string' ? { project: given } : Object(given)
    const { solution, ...grading } = await explained(`${name}: `, () =>
      resolveProject(setting, { ...files, hidden: hidden ?? new Map() }),
    )
    return { grading: { ...grading, timeoutMs }, solution }
  }
  const idle = isCommand && ['tests', 'ignore', 'only'].find((key) => key in given)
  if (idle) {
    throw new SetupError(`${name}/task.yaml: grader.${idle} needs "fix" or "project". Remove it.`)
  }
  const grader = given ?? (hidden && defaultGrader(name, hidden))
  if (grader && [...starter.keys()].some((path) => isAtOrBelow(path, 'hidden'))) {
    throw new SetupError(
      `${workspace ? `The starter of ${name} has a hidden/, which` : `${name}/workspace/hidden`} would be replaced by the hidden tests at grading. Rename it.`,
    )
  }
  return { grading: grader && { grader, hidden: hidden ?? new Map(), timeoutMs }, solution }
}

function imageOf(folder: string, name: string, named: string | undefined): TaskImage | undefined {
  if (!existsSync(join(folder, 'Dockerfile'))) return named ? { name: named } : undefined
  if (named) throw new SetupError(`${name} has both an image and a Dockerfile. Remove one.`)
  // `COPY . .` must not put the hidden tests in the image, and editing a spec must not rebuild it.
  const specs = readdirSync(folder).filter((entry) => entry.endsWith('.md'))
  const intake = new Intake({ skip: ['task.yaml', ...SECRET_PARTS, 'mutants', ...specs] })
  return { context: readPart(folder, name, intake) as Tree }
}

/** Every part is optional, so a misspelt one would be left out without a word. */
function refuseSlips(folder: string, name: string): void {
  const present = readdirSync(folder)
  for (const part of TASK_PARTS.filter((part) => !present.includes(part))) {
    const slip = present.find((entry) => distance(entry.toLowerCase(), part) <= 1)
    if (slip) throw new SetupError(`${name}/${slip} is not read. Rename it to ${part}.`)
  }
  if (present.includes('solution.diff') && !present.includes(PATCH)) {
    throw new SetupError(`${name}/solution.diff is not read. Rename it to ${PATCH}.`)
  }
  if (present.includes('tests') && !present.includes('hidden')) {
    throw new SetupError(
      `${name}/tests is not read. Rename it to hidden, or move it into workspace.`,
    )
  }
}

function defaultGrader(name: string, hidden: Tree): GraderSetting {
  const has = (pattern: RegExp) => [...hidden.keys()].some((path) => pattern.test(path))
  const python = has(/(^|\/)test_[^/]*\.py$/)
  const node = has(/\.test\.[cm]?js$/)
  if (python !== node) return python ? 'pytest' : 'node'
  const found = python ? 'both test_*.py and *.test.js files' : 'no test_*.py or *.test.js file'
  throw new SetupError(
    `${name}/hidden has ${found}. Say how to run its tests in ${name}/task.yaml, such as "grader: vitest".`,
  )
}
