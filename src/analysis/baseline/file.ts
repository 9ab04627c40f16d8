import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { z } from 'zod'
import { messageOf } from '../../base/errors.ts'
import { strict } from '../../base/input/check.ts'
import { readYaml } from '../../base/input/yaml.ts'
import type { Baseline, BaselineFile } from './baseline.ts'

const FORMAT_VERSION = 1

const size = z.int().positive()
const amount = z.number().nonnegative()
const rate = strict({ count: z.int().nonnegative(), n: size }).refine(
  ({ count, n }) => count <= n,
  'Its count is above its n.',
)

const keyOf = ({ experiment, arm, task }: Baseline) => JSON.stringify([experiment, arm, task])

const fileSchema = z
  .looseObject({
    formatVersion: z.literal(FORMAT_VERSION, {
      error: ({ input }) =>
        Number(input) > FORMAT_VERSION ? 'Upgrade vitest-trials to read it.' : undefined,
    }),
  })
  .pipe(
    strict({
      formatVersion: z.literal(FORMAT_VERSION),
      baselines: z
        .array(
          strict({
            experiment: z.string(),
            arm: z.string(),
            task: z.string(),
            scripted: z.boolean(),
            gradedBy: z.string().nullable(),
            trials: z.string(),
            rates: z.record(z.string(), rate),
            measures: z.record(z.string(), strict({ n: size, mean: z.number(), sd: amount })),
          }),
        )
        .superRefine((all, context) => {
          const keys = all.map(keyOf)
          const twice = keys.findIndex((key, index) => keys.indexOf(key) < index)
          if (twice < 0) return
          const message = 'An earlier entry has the same experiment, arm and task.'
          context.addIssue({
            code: 'custom',
            message,
            path: [twice, 'task'],
            input: all[twice]?.task,
          })
        }),
    }),
  )

/** Beside the experiment file, as snapshots are beside a test. */
const pathFor = (file: string) => join(dirname(file), '__baselines__', `${basename(file)}.json`)

/** `file` is the experiment file, from `root`. */
export function readBaselines(root: string, file: string): Omit<BaselineFile, 'update'> {
  const shown = pathFor(file)
  const path = join(root, shown)
  try {
    const baselines = existsSync(path) ? readYaml(path, shown, fileSchema).baselines : []
    return { shown, baselines, problem: null }
  } catch (error) {
    const problem = `${messageOf(error)}\nRestore the file from git, or delete it and run with -u.`
    return { shown, baselines: [], problem }
  }
}

export function writeBaselines(root: string, file: string, all: Baseline[]): void {
  const path = join(root, pathFor(file))
  const baselines = all.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))
  // One figure a line, so that a review shows what moved.
  const text = JSON.stringify({ formatVersion: FORMAT_VERSION, baselines }, null, 2).replace(
    /\{\n +"(count|n)":[^}]+\}/g,
    (figure) => figure.replace(/\s+/g, ' '),
  )
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(`${path}.tmp`, `${text}\n`)
  renameSync(`${path}.tmp`, path)
}
