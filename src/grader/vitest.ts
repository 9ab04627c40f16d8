import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import type { Grader } from './grader.ts'
import { runnerFiles, runRunner } from './runner.ts'

const require = createRequire(import.meta.url)

/** What a sandbox must install where it can't run the host's Vitest. */
export function vitestPackage(): string {
  return `vitest@${require('vitest/package.json').version}`
}

/** Grades with the Vitest that this package runs under, mounted read-only, or with `installed`. */
export function vitestGrader(installed?: string): Grader {
  const support = runnerFiles('run-vitest.mjs', 'vitest-setup.mjs', 'freeze-assert.cjs')
  const vitest = installed ? `${installed}/vitest` : dirname(require.resolve('vitest/package.json'))
  // The outermost one, since pnpm keeps a package's dependencies beside it.
  const mounts = installed ? [] : [vitest.replace(/(\/node_modules)\/.*/, '$1')]
  return {
    addsCanary: true,
    check: async () => {},
    contents: ({ workspace }) => ({ workspace, support, readOnly: ['hidden'], mounts }),
    run: (sandbox, { canary }, signal) =>
      runRunner(sandbox, ['node', 'run-vitest.mjs', canary, vitest], signal),
  }
}
