import pc from 'picocolors'
import type { TaskCheck } from '../../src/analysis/task-check.ts'
import { plural } from '../../src/base/units.ts'
import { inSentence, listNames, testLabel } from '../../src/base/words.ts'
import { byReason } from '../../src/parts/grader/expectation.ts'
import type { Look } from './screen.ts'
import { indented, inert, marked } from './text.ts'

const CATCHERS_SHOWN = 3

/** What went as it should. */
export function findingsOn({ project, reference, starter, mutants }: TaskCheck): string[] {
  const caught = mutants.filter(({ caughtBy, unloaded }) => caughtBy.length > 0 && !unloaded)
  return [
    project &&
      `Its own ${project.runner} grades it${project.cwd && `, in ${project.cwd}`}. Hidden: ${listNames(project.hidden) || 'no file'}.`,
    project?.setup && `Its setup is: ${project.setup}`,
    reference &&
      `The reference passes ${plural(reference.tests, 'hidden test')}, ${reference.repeats} times over.`,
    starter && `The starter passes ${starter.passed} of ${starter.total}.`,
    ...caught.map(({ name, caughtBy }) => {
      const names = listNames(
        caughtBy.map((test) => inSentence(testLabel(test, caughtBy))),
        CATCHERS_SHOWN,
      )
      return `Mutant ${name} is caught by ${names}.`
    }),
  ].flatMap((line) => line || [])
}

/** What fails no check, but is worth a look. */
export function adviceOn(check: TaskCheck): string[] {
  const { reference, starter, leftOut, mutants, vague, notes } = check
  return [
    ...byReason(leftOut).map(
      ([reason, names]) => `Left out, as ${reason}${names.map((name) => `\n${name}`).join('')}`,
    ),
    ...notes,
    starter &&
      !reference &&
      'It has no reference solution, so nothing shows that it can be solved.',
    starter &&
      mutants.length === 0 &&
      'It has no mutants, so nothing shows that its tests catch a wrong solution.',
    ...mutants.map(
      ({ name, unloaded }) =>
        unloaded &&
        `No test ran on mutant ${name}, so it shows nothing about them. See that it loads.`,
    ),
    ...vague.map(
      ({ file, line, word, question }) =>
        `${file}:${line}: "${word}" has no boundary example. ${question}`,
    ),
  ].flatMap((line) => line || [])
}

/** What `trials check` prints for one task. */
export function formatCheck(check: TaskCheck, { columns, color }: Look): string {
  const { bold, green, red, yellow } = pc.createColors(color)
  const lines = (mark: string, texts: string[]) =>
    texts.flatMap((text) =>
      text
        .split('\n')
        .flatMap((line, index) => marked(index === 0 ? mark : '   ', inert(line), columns - 2)),
    )
  const problems = check.problems.map((text) =>
    text.replace(/^(its?|no) /, (word) => word[0]?.toUpperCase() + word.slice(1)),
  )
  return indented([
    [
      bold(inert(check.task)),
      ...lines(green('✓'), findingsOn(check)),
      ...lines(red('×'), problems),
      ...lines(yellow('?'), adviceOn(check)),
    ],
  ])
}
