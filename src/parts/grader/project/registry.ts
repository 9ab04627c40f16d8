import type { TestRunner } from './test-runner.ts'

export const RUNNER_NAMES = [
  'vitest',
  'jest',
  'mocha',
  'node',
  'pytest',
  'go',
  'cargo',
  'maven',
] as const

export type RunnerName = (typeof RUNNER_NAMES)[number]

/** Each loads only when a task needs it. */
export const RUNNERS: Record<RunnerName, () => Promise<TestRunner>> = {
  vitest: async () => (await import('./javascript/runner.ts')).javascriptRunner('vitest'),
  jest: async () => (await import('./javascript/runner.ts')).javascriptRunner('jest'),
  mocha: async () => (await import('./javascript/runner.ts')).javascriptRunner('mocha'),
  node: async () => (await import('./javascript/runner.ts')).javascriptRunner('node'),
  pytest: async () => (await import('./python/pytest.ts')).pytestRunner,
  maven: async () => (await import('./maven/maven.ts')).mavenRunner,
  go: async () => (await import('./go/go.ts')).goRunner,
  cargo: async () => (await import('./cargo/cargo.ts')).cargoRunner,
}
