import type { TestRunner } from './test-runner.ts'

/** Every runner that can grade a repository. Each loads only when a task needs it. */
export const RUNNERS = {
  vitest: async () => (await import('./javascript/runner.ts')).javascriptRunner('vitest'),
  jest: async () => (await import('./javascript/runner.ts')).javascriptRunner('jest'),
  mocha: async () => (await import('./javascript/runner.ts')).javascriptRunner('mocha'),
  node: async () => (await import('./javascript/runner.ts')).javascriptRunner('node'),
  pytest: async () => (await import('./python/pytest.ts')).pytestRunner,
  go: async () => (await import('./go/go.ts')).goRunner,
  cargo: async () => (await import('./cargo/cargo.ts')).cargoRunner,
  maven: async () => (await import('./maven/maven.ts')).mavenRunner,
} satisfies Record<string, () => Promise<TestRunner>>

export type RunnerName = keyof typeof RUNNERS

export const RUNNER_NAMES = Object.keys(RUNNERS) as RunnerName[]
