import {
  createVitest,
  type TestModule,
  type TestRunResult,
  type TestSpecification,
  type Vitest,
} from 'vitest/node'
import { SetupError } from '../base/errors.ts'
import { POOL_NAME } from '../vitest/plugin/pool.ts'
import { messageIn, problemsOf, settingsOf } from '../vitest/plugin/project.ts'
import { OPT_IN } from '../vitest/plugin/selection.ts'
import { PLAN_VARIABLE } from '../vitest/protocol.ts'
import { locateConfig } from './config.ts'

/** Which experiments a command is about, beside its file filters. */
export interface Selection {
  testNamePattern?: string
  project?: string
  config?: string
}

function startDry(selection: Selection & { root?: string }): Promise<Vitest> {
  Object.assign(process.env, { [PLAN_VARIABLE]: '1', [OPT_IN]: '1' })
  const quiet = { watch: false, reporters: [{}], silent: true, coverage: { enabled: false } }
  return createVitest('test', { ...selection, ...quiet })
}

/** Gives the settings of the first project that has the plugin. */
export async function settingsIn(selection: Selection & { root?: string }) {
  const vitest = await startDry(selection)
  try {
    const project = vitest.projects.find(({ config }) => config.pool === POOL_NAME)
    return project && settingsOf(project)
  } finally {
    await vitest.close()
  }
}

/** The absolute paths of the experiment files. None of them is loaded. */
export async function experimentFiles(selection: Selection): Promise<string[]> {
  const where = locateConfig(selection.config)
  if (!where) return []
  const vitest = await startDry({ ...selection, ...where })
  try {
    return (await specificationsOf(vitest, [])).map(({ moduleId }) => moduleId).sort()
  } finally {
    await vitest.close()
  }
}

async function specificationsOf(vitest: Vitest, filters: string[]): Promise<TestSpecification[]> {
  return (await vitest.globTestSpecifications(filters)).filter(
    ({ project }) => project.config.pool === POOL_NAME,
  )
}

/** Has Vitest load the experiment files by `load`, in a way that can start no agent. */
export async function withExperiments<T>(
  filters: string[],
  selection: Selection,
  load: (vitest: Vitest, files: TestSpecification[]) => Promise<TestRunResult>,
  use: (modules: TestModule[]) => T | Promise<T>,
): Promise<T> {
  const vitest = await startDry({ ...selection, ...locateConfig(selection.config) })
  try {
    const ours = await specificationsOf(vitest, filters)
    if (ours.length === 0) {
      throw new SetupError(
        `No *.exp.ts file was found${filters.length > 0 ? ` for ${filters.join(' ')}` : ''}. Run this where the Vitest config with trials() is, or name it with --config.`,
      )
    }
    const { testModules, unhandledErrors } = await load(vitest, ours)
    const problems = [...testModules.flatMap(problemsOf), ...unhandledErrors.map(messageIn)]
    if (problems.length > 0) throw new SetupError([...new Set(problems)].join('\n'))
    return await use(testModules.toSorted((a, b) => a.moduleId.localeCompare(b.moduleId)))
  } finally {
    await vitest.close()
  }
}
