// The keys of task.yaml.
import { z } from 'zod'
import { staysInside } from '../../base/files/paths.ts'
import { strict } from '../../base/input/check.ts'
import { secretsSchema } from '../../base/input/secrets.ts'
import { quote } from '../../base/shell.ts'
import { checksSchema } from '../../data/checks.ts'
import { RUNNER_NAMES } from '../grader/project/registry.ts'
import type { GraderSetting } from './task.ts'

const line = z.string().trim().min(1)
const quoted = z.string('Put it in quotes.').trim().min(1)
const list = (item = quoted) =>
  z.union([z.array(item), item.transform((one) => [one])], {
    error: 'Give a list, such as [a, b].',
  })

const graderKeys = strict({
  run: z.string().min(1).optional(),
  report: z
    .string()
    .transform((path) => path.replace(/^\.\//, ''))
    .refine((path) => staysInside(path) || path.startsWith('/'), 'It must name a file.')
    .optional(),
  project: z.enum(RUNNER_NAMES).optional(),
  args: z
    .union(
      [
        z.string(),
        z
          .array(z.union([z.string(), z.number()]))
          .transform((words) => words.map((word) => quote(String(word))).join(' ')),
      ],
      { error: 'Give a list of words, or a line of them.' },
    )
    .optional(),
  cwd: z
    .string()
    .transform((path) => path.replace(/^\.(\/|$)|\/$/g, ''))
    .refine(
      (path) => !path || (staysInside(path) && !path.includes('\\')),
      "Give a folder's path from the workspace's root, with /.",
    )
    .optional(),
  tests: list().optional(),
  ignore: list().optional(),
  only: list().optional(),
}).superRefine((keys, context) => {
  if (keys.run === undefined && keys.report === undefined) return
  const refuse = (key: keyof typeof keys, message: string) =>
    context.addIssue({ code: 'custom', path: [key], input: keys[key], message })
  if (keys.run === undefined) refuse('run', 'Give the command that writes the report.')
  if (keys.report === undefined) refuse('report', 'Give the file that the command writes.')
  for (const key of ['project', 'args', 'cwd'] as const) {
    if (keys[key] !== undefined) refuse(key, 'It does not go with "run". Remove one of them.')
  }
})

const graderSchema = z
  .union([z.enum(['pytest', 'node', 'vitest']), graderKeys], {
    error:
      "Use pytest, node, vitest, { project: the repository's runner }, or { run: a command, report: the file that it writes }.",
  })
  .transform((setting) => setting as GraderSetting)

const setupSchema = z.union(
  [
    line.transform((run) => ({ run, secrets: [] })),
    strict({ run: line, secrets: secretsSchema }),
    z.literal(false),
  ],
  { error: 'Give a shell line, such as "npm ci", or { run, secrets }, or false for none.' },
)

const ref = z
  .string({
    error: ({ input }) =>
      input === undefined ? 'Give a commit, tag or branch.' : 'Put it in quotes.',
  })
  .trim()
  .min(1)
const submodules = z.boolean().default(true)
const tool = line.regex(/^[\w+][\w.+-]*$/, 'Give the name of a program on your PATH, such as pnpm.')

export const taskFileSchema = strict(
  {
    grader: graderSchema.optional(),
    timeoutMs: z.int().min(100).max(86_400_000).optional(),
    setup: setupSchema.optional(),
    tools: list(tool).optional(),
    network: z.boolean().optional(),
    workspace: strict({ git: line, ref, submodules }).optional(),
    fix: strict(
      { git: line, commit: ref, base: ref.optional(), setupAt: ref.optional(), submodules },
      { ref: 'Name the change as "commit".' },
    ).optional(),
    git: z.boolean('Give true or false. A repository goes under "fix" or "workspace".').optional(),
    image: line.optional(),
    checks: checksSchema.optional(),
    expectations: list().optional(),
    requiredTerms: z.array(quoted).optional(),
  },
  {
    lint: 'Put it under "checks".',
    requiredFiles: 'Put a list of files under "checks", as "files".',
    commit: 'Put it under "fix", beside "git".',
  },
).superRefine(({ fix, workspace }, context) => {
  if (!fix || !workspace) return
  const message =
    'A task with "fix" starts from the commit before it, or from its "base". Remove one.'
  context.addIssue({ code: 'custom', path: ['workspace'], input: workspace, message })
})

export type TaskFile = z.output<typeof taskFileSchema>
