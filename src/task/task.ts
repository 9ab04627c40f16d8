import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { join, relative } from 'node:path'
import { distance } from 'fastest-levenshtein'
import { z } from 'zod'
import { SetupError } from '../errors.ts'
import { readTree } from '../files/disk.ts'
import { isFolder, staysInside } from '../files/paths.ts'
import { type Tree, TreeError } from '../files/tree.ts'
import { strict, unsupported } from '../input/check.ts'
import { readYaml } from '../input/yaml.ts'

const PARTS = ['task.yaml', 'workspace', 'hidden', 'solution']

const graderSchema = z.union(
  [
    z.enum(['pytest', 'node', 'vitest']),
    strict({
      run: z.string().min(1),
      report: z
        .string()
        .transform((path) => path.replace(/^\.\//, ''))
        .refine((path) => staysInside(path) || path.startsWith('/'), 'It must name a file.'),
    }),
  ],
  { error: 'Use pytest, node, vitest, or { run: a command, report: the file that it writes }.' },
)

const taskFileSchema = strict(
  { grader: graderSchema.optional(), timeoutMs: z.int().min(100).max(86_400_000).optional() },
  unsupported('setup', 'network', 'workspace'),
)

export type GraderSetting = z.output<typeof graderSchema>

/** A task folder, read once, so that an edit during a run can't get between its trials. */
export interface Task {
  /** Its path from the project root. */
  name: string
  folder: string
  starter: Tree
  /** Absent where the task has no hidden tests. */
  grading?: Grading
  solution?: Tree
}

export interface Grading {
  grader: GraderSetting
  hidden: Tree
  /** How long the hidden tests may take. */
  timeoutMs?: number
}

export function loadTask(root: string, folder: string): Task {
  const name = relative(root, folder) || '.'
  const part = (child: string) => readPart(join(folder, child), `${name}/${child}`)
  refuseSlips(folder, name)
  const file = join(folder, 'task.yaml')
  const settings = existsSync(file) ? readYaml(file, `${name}/task.yaml`, taskFileSchema) : {}
  const hidden = part('hidden')
  const starter = part('workspace') ?? new Map()
  const grader = settings.grader ?? (hidden && defaultGrader(name, hidden))
  if (grader && [...starter.keys()].some((path) => `${path}/`.startsWith('hidden/'))) {
    throw new SetupError(
      `${name}/workspace/hidden would be replaced by the hidden tests at grading. Rename it.`,
    )
  }
  return {
    name,
    folder,
    starter,
    grading: grader && { grader, hidden: hidden ?? new Map(), timeoutMs: settings.timeoutMs },
    solution: part('solution'),
  }
}

/** Every part is optional, so a misspelt one would be left out without a word. */
function refuseSlips(folder: string, name: string): void {
  const present = readdirSync(folder)
  for (const part of PARTS.filter((part) => !present.includes(part))) {
    const slip = present.find((entry) => distance(entry.toLowerCase(), part) <= 1)
    if (slip) throw new SetupError(`${name}/${slip} is not read. Rename it to ${part}.`)
  }
  if (present.includes('tests') && !present.includes('hidden')) {
    throw new SetupError(
      `${name}/tests is not read. Rename it to hidden, or move it into workspace.`,
    )
  }
}

function readPart(path: string, shown: string): Tree | undefined {
  if (!isFolder(path)) return undefined
  try {
    return readTree(realpathSync(path))
  } catch (error) {
    if (!(error instanceof TreeError)) throw error
    throw new SetupError(`${shown} can't be used: ${error.message}. Remove what isn't needed.`)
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
