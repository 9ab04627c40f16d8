// Reads the evals/evals.json that Anthropic's skill-creator keeps in a skill's folder.

import { basename, dirname, posix, resolve } from 'node:path'
import { z } from 'zod'
import { SetupError } from '../../base/errors.ts'
import { isFile, staysInside } from '../../base/files/paths.ts'
import { check } from '../../base/input/check.ts'
import { readBytes } from '../../base/input/text.ts'
import { slugOf, taskFileText } from './write.ts'

const line = z.string().trim().min(1)
// Its earlier versions wrote "assertions", and some of those as objects.
const statements = z
  .array(z.preprocess((one) => Object(one).text ?? Object(one).description ?? one, line))
  .optional()

const evalSchema = z.looseObject({
  id: z.union([z.number(), line]).optional(),
  prompt: line,
  expected_output: z.string().trim().optional(),
  files: z.array(line).default([]),
  expectations: statements,
  assertions: statements,
})

export const isSkillEvals = (data: unknown): data is { evals: unknown[]; skill_name?: unknown } =>
  Array.isArray(Object(data).evals)

/** `file` is the path of the evals. The name starts each of their tasks' names. */
export function skillOfEvals(file: string, named: unknown) {
  const beside = dirname(resolve(file))
  const folder = isFile(resolve(beside, 'SKILL.md')) ? beside : dirname(beside)
  const name = slugOf(typeof named === 'string' ? named : '') || slugOf(basename(folder)) || 'skill'
  return { folder, name, taskPrefix: `${name}-eval-`, inputFolders: [folder, beside] }
}

export function taskOfEval(
  row: unknown,
  { where, number }: { where: string; number: number },
  { taskPrefix, inputFolders }: ReturnType<typeof skillOfEvals>,
) {
  const given = check(evalSchema, row, () => where, 'key')
  const { id = number, prompt, expected_output: outcome } = given
  const listed = [...(given.expectations ?? []), ...(given.assertions ?? [])]
  if (listed.length === 0 && !outcome) {
    throw new SetupError(
      `${where} has nothing to judge the work by. Give it "expectations" or an "expected_output".`,
    )
  }
  const paths = given.files.map((path) => posix.normalize(path))
  const inputs = paths.map((path) => {
    const source = inputFolders.map((folder) => resolve(folder, path)).find(isFile)
    if (source && staysInside(path)) return [`workspace/${path}`, readBytes(source, path)]
    throw new SetupError(
      `${where} names ${path}, which is no file in the skill's folder. Give its path from there.`,
    )
  })
  const unnamed = paths.filter((path) => !prompt.includes(path))
  const spec = unnamed.length > 0 ? `${prompt}\n\nInput files: ${unnamed.join(', ')}` : prompt
  const expectations = listed.length > 0 ? listed : [outcome]
  const comments = outcome && listed.length > 0 ? [`Expected: ${outcome}`] : []
  return {
    name: taskPrefix + (slugOf(String(id)) || number),
    files: {
      'spec.md': `${spec}\n`,
      'task.yaml': taskFileText({ expectations }, comments),
      ...Object.fromEntries(inputs),
    },
  }
}
