import type { TestModule, TestProject } from 'vitest/node'
import type { Declaration } from '../../engine/plan/comparisons.ts'
import { resolveSettings, type Settings } from '../../engine/settings.ts'
import { rememberStore } from '../../store/location.ts'
import { PLUGIN_NAME, shards } from './selection.ts'

const resolved = new WeakMap<TestProject, Settings>()

/** Resolved on first use, so that a fault in them is reported like any other check. */
export function settingsOf(project: TestProject): Settings {
  const known = resolved.get(project)
  if (known) return known
  const { config, vite, vitest } = project
  const { options } = vite.config.plugins.findLast(({ name }) => name === PLUGIN_NAME)?.api ?? {}
  const env: NodeJS.ProcessEnv = {
    TRIALS_SHARD: shards.get(vitest.config),
    ...process.env,
    ...vitest.config.env,
    ...config.env,
  }
  const settings = resolveSettings(config.root, options, env)
  const folders = env.TRIALS_STORE ? [] : [config.root, vitest.config.root]
  for (const folder of folders) rememberStore(folder, settings.location)
  resolved.set(project, settings)
  return settings
}

/** The selected arms of files that were collected and not run, by experiment. */
export function declarationsIn(modules: TestModule[]): Declaration[] {
  const experiments = new Map<string, Declaration>()
  for (const test of modules.flatMap(({ children }) => [...children.allTests('pending')])) {
    const { declaredArm: arm, declaredComparisons = [] } = test.meta()
    if (!arm) continue
    const key = JSON.stringify([arm.file, arm.experiment])
    const { arms = [], comparisons = declaredComparisons } = experiments.get(key) ?? {}
    experiments.set(key, { file: arm.file, arms: [...arms, arm], comparisons })
  }
  return [...experiments.values()]
}

/** The selected gates of files that were collected and not run. */
export const gatesIn = (modules: TestModule[]) =>
  modules
    .flatMap(({ children }) => [...children.allTests('pending')])
    .flatMap((test) => test.meta().rehearsedGate ?? [])

export const messageIn = (error: unknown) => String(Object(error).message ?? error)

export function problemsOf(module: TestModule): string[] {
  const suites = [module, ...module.children.allSuites()]
  return [
    ...suites
      .flatMap((suite) => suite.errors())
      .map((e) => `${module.relativeModuleId}: ${e.message}`),
    ...[...module.children.allTests()].flatMap((test) => test.result().errors ?? []).map(messageIn),
  ]
}
