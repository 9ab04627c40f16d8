import { existsSync } from 'node:fs'
import { extname, join } from 'node:path'
import { z } from 'zod'
import { SetupError } from '../../base/errors.ts'
import type { Entry, Tree } from '../../base/files/tree.ts'
import { readText } from '../../base/input/text.ts'
import { readYaml } from '../../base/input/yaml.ts'
import { workspacePath } from '../../data/checks.ts'
import { readPart } from './folder.ts'
import type { Task } from './task.ts'

const DOCS = ['introduction.md', 'instructions.md', 'instructions.append.md']
const UNLISTED_TEST = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/

const paths = z.array(workspacePath)
const configSchema = z.object({
  files: z.object({
    solution: paths.min(1),
    test: paths.min(1),
    example: paths.optional(),
    // What a concept exercise calls its example.
    exemplar: paths.optional(),
    editor: paths.default([]),
  }),
})

export function loadExercism(folder: string, name: string): Task {
  const shown = `${name}/.meta/config.json`
  const { files } = readYaml(join(folder, '.meta/config.json'), shown, configSchema)
  const foreign = files.test.some((path) => extname(path) === '.py') ? undefined : files.test[0]
  if (foreign) {
    throw new SetupError(
      `${name} is an Exercism exercise whose tests are in ${foreign}, and only the Python track is supported. Copy its files into a task folder that has a grader.`,
    )
  }
  const examples = files.example ?? files.exemplar ?? []
  if (examples.length === 0 || examples.length > files.solution.length) {
    throw new SetupError(
      `${shown} must list one of files.example for each of files.solution that it replaces, and lists ${examples.length} for ${files.solution.length}.`,
    )
  }
  const all = readPart(folder, name) as Tree
  function listed(path: string): Entry {
    const entry = all.get(path)
    if (entry?.type === 'file') return entry
    throw new SetupError(
      `${shown} lists ${path}, which is no file there. Add it, or correct the list.`,
    )
  }
  const given = [...files.solution, ...files.editor]
  const isTest = (path: string) => files.test.includes(path) || UNLISTED_TEST.test(path)
  // Every folder that starts with a dot is the platform's, and most give the answer away.
  const isStarter = (path: string) =>
    given.includes(path) ||
    !(/^\.|^HINTS\.md$/.test(path) || isTest(path) || examples.includes(path))
  // A helper of the tests is not always listed.
  const tests = [
    ...new Set([
      ...files.test,
      ...[...all.keys()].filter(
        (path) => !path.startsWith('.') && isTest(path) && !isStarter(path),
      ),
    ]),
  ]
  const docs = DOCS.filter(
    (doc) => doc === 'instructions.md' || existsSync(join(folder, '.docs', doc)),
  )
  const texts = docs.map((doc) =>
    readText(join(folder, '.docs', doc), `${name}/.docs/${doc}`).trim(),
  )
  return {
    name,
    folder,
    spec: `${texts.join('\n\n')}\n`,
    starter: new Map([...all].filter(([path]) => isStarter(path))),
    grading: { grader: 'pytest', hidden: new Map(tests.map((path) => [path, listed(path)])) },
    solution: new Map(
      examples.map((path, index) => [files.solution[index] as string, listed(path)]),
    ),
    network: false,
    requiredTerms: [],
    secretParts: ['.'],
  }
}
