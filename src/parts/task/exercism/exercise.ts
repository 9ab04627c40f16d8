import { existsSync } from 'node:fs'
import { extname, join } from 'node:path'
import { z } from 'zod'
import { explained, SetupError } from '../../../base/errors.ts'
import type { Entry, Tree } from '../../../base/files/tree.ts'
import { filterTree } from '../../../base/files/tree.ts'
import { readText } from '../../../base/input/text.ts'
import { readYaml } from '../../../base/input/yaml.ts'
import { workspacePath } from '../../../data/checks.ts'
import { readPart } from '../folder.ts'
import type { Task } from '../task.ts'
import { cpp } from './cpp.ts'
import { java } from './java.ts'
import type { Track } from './track.ts'
import { go, javascript, python, rust } from './tracks.ts'

const DOCS = ['introduction.md', 'instructions.md', 'instructions.append.md']

/** By the ending of an exercise's tests. */
const TRACKS: Record<string, Track> = {
  '.py': python,
  '.js': javascript,
  '.go': go,
  '.rs': rust,
  '.java': java,
  '.cpp': cpp,
}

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

export async function loadExercism(folder: string, name: string): Promise<Task> {
  const shown = `${name}/.meta/config.json`
  const { files } = readYaml(join(folder, '.meta/config.json'), shown, configSchema)
  const [track] = files.test.flatMap((path) => TRACKS[extname(path)] ?? [])
  if (!track) {
    throw new SetupError(
      `${name} is an Exercism exercise whose tests are in ${files.test[0]}, and only Python, JavaScript, Go, Rust, Java and C++ are supported. Copy its files into a task folder that has a grader.`,
    )
  }
  const examples = files.example ?? files.exemplar ?? []
  const places = examples.map((path, index) =>
    track.placeOf ? track.placeOf(path, files.solution) : files.solution[index],
  )
  if (examples.length === 0 || places.includes(undefined)) {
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
  const isTest = (path: string) => files.test.includes(path) || track.isTest(path)
  // Go lists the expected values of its tests among the files to show.
  const given = [
    ...files.solution,
    ...files.editor.filter((path) => track === python || !isTest(path)),
  ]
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
  const exercise = {
    all,
    starter: filterTree(all, isStarter),
    tests: new Map(tests.map((path) => [path, listed(path)])),
    solution: new Map(examples.map((path, index) => [places[index] as string, listed(path)])),
  }
  return {
    name,
    folder,
    spec: `${texts.join('\n\n')}\n`,
    starter: exercise.starter,
    solution: exercise.solution,
    ...(await explained(`${name}: `, () => track.open(exercise))),
    network: false,
    requiredTerms: [],
    secretParts: ['.'],
  }
}
