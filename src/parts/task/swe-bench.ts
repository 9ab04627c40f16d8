// Turns rows of SWE-bench into the files of task folders.

import { existsSync } from 'node:fs'
import { join, relative, resolve } from 'node:path'
import { z } from 'zod'
import { SetupError } from '../../base/errors.ts'
import { isWithin } from '../../base/files/paths.ts'
import { check } from '../../base/input/check.ts'
import { parseJson } from '../../base/lines.ts'
import { listChoices } from '../../base/words.ts'
import { isRepository, isUrl } from './remote.ts'
import { taskFileText } from './write.ts'

const names = z.preprocess(
  (value) => (typeof value === 'string' ? (parseJson(value) ?? value) : value),
  z.array(z.string(), 'Give a list of test names, or that list as JSON.'),
)

const rowSchema = z.looseObject({
  instance_id: z.string().min(1),
  repo: z.string().min(1),
  base_commit: z.string().regex(/^[0-9a-f]{7,64}$/, 'Give the id of a commit.'),
  patch: z.string().min(1),
  test_patch: z.string().min(1),
  problem_statement: z.string().trim().min(1),
  FAIL_TO_PASS: names.refine((all) => all.length > 0, 'It must name a test.'),
  PASS_TO_PASS: names.default([]),
})

/** Fields that say how to build and test, which only SWE-bench's own harness can follow. */
export const HARNESS_FIELDS = [
  'image',
  'image_name',
  'docker_image',
  'eval_script',
  'log_parser',
  'install_config',
]

export interface RowOrigin {
  root: string
  /** A folder of clones, which stand for the repositories on GitHub. */
  clones: string | undefined
}

/** Each row with its place in the file. A line that is no JSON gives undefined. */
export function rowsIn(text: string, shown: string): { row: unknown; where: string }[] {
  const whole = parseJson(text)
  if (whole !== undefined) {
    const rows = [Object(whole).rows ?? whole].flat()
    // Hugging Face's API wraps each row.
    return rows.map((row, index) => ({
      row: Object(row).row ?? row,
      where: `${shown}, row ${index + 1}`,
    }))
  }
  const lines = text
    .split('\n')
    .flatMap((line, index) =>
      line.trim() ? { row: parseJson(line), where: `${shown}:${index + 1}` } : [],
    )
  if (lines.some(({ row }) => Object(row).instance_id)) return lines
  throw new SetupError(
    `${shown} is neither JSON nor JSONL, or is cut short. Give a list of SWE-bench rows, or one on each line. Convert Parquet or CSV first.`,
  )
}

/** Throws a `SetupError` for a row that can't be a task. */
export function taskOfRow(given: unknown, where: string, origin: RowOrigin) {
  if (given === undefined) throw new SetupError(`${where} is not valid JSON.`)
  if (
    /^swesmith\//.test(Object(given).repo) ||
    (Object(given).image_name && !Object(given).test_patch)
  ) {
    throw new SetupError(
      `${where} is one of SWE-smith's, whose patch makes the bug instead of mending it. Those are not supported.`,
    )
  }
  const row = check(rowSchema, given, () => where, 'key')
  const only = [...new Set([...row.FAIL_TO_PASS, ...row.PASS_TO_PASS].flatMap(asOurName))]
  const files = [...new Set(only.flatMap((name) => /^([^:]+\.py)::/.exec(name)?.[1] ?? []))]
  const everyHasFile = only.every((name) => /^[^:]+\.py::/.test(name))
  const settings = {
    workspace: { git: repositoryOf(row.repo, origin), ref: row.base_commit },
    git: true,
    // The rest of a large repository's tests would take long, and count for nothing.
    grader: everyHasFile ? { project: 'pytest', args: files, only } : { only },
  }
  return {
    name: row.instance_id.replace(/[^\w.-]+|^[.-]+/g, '_'),
    files: {
      'spec.md': `${row.problem_statement.replace(/\r\n?/g, '\n')}\n`,
      'task.yaml': taskFileText(settings, []),
      'hidden.patch': row.test_patch,
      'solution.patch': row.patch,
    },
  }
}

function asOurName(name: string): string | string[] {
  // SWE-bench read its names from logs, and cut each at its first space.
  if (/^\[\s*\d*%?\]?$/.test(name)) return []
  if (/\.py::[^[]*\[/.test(name) && !name.endsWith(']')) return `${name}*`
  const [, test, owner] = /^(\w+) \([\w.]*?(\w+)(?:\.\1)?\)$/.exec(name) ?? []
  return test ? `${owner}::${test}` : name
}

function repositoryOf(repo: string, { root, clones }: RowOrigin): string {
  if (isUrl(repo)) return repo
  const places = clones
    ? [repo, repo.replace('/', '__'), repo.replace(/.*\//, '')].map((name) => join(clones, name))
    : [resolve(root, repo)]
  const clone = places.find((place) => existsSync(place) && isRepository(place))
  if (clone) return isWithin(clone, root) ? relative(root, clone) || '.' : clone
  if (!clones) return `https://github.com/${repo}.git`
  throw new SetupError(`There is no clone of ${repo} at ${listChoices(places)}. Clone it there.`)
}
