import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import type { Grader } from './grader.ts'
import { runnerFiles, runRunner } from './runner.ts'

/** Grades with the Vitest that this package runs under, mounted read-only. */
export function vitestGrader(): Grader {
  const support = runnerFiles('run-vitest.mjs', 'vitest-setup.mjs', 'freeze-assert.cjs')
  const vitest = dirname(createRequire(import.meta.url).resolve('vitest/package.json'))
  // The outermost one, since pnpm keeps a package's dependencies beside it.
  const packages = vitest.replace(/(\/node_modules)\/.*/, '$1')
  return {
    addsCanary: true,
    check: async () => {},
    contents: ({ workspace }) => ({ workspace, support, readOnly: ['hidden'], mounts: [packages] }),
    run: (sandbox, { canary }, signal) =>
      runRunner(sandbox, ['node', 'run-vitest.mjs', canary, vitest], signal),
  }
}
