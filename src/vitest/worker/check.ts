import { POOL_VARIABLE } from '../protocol.ts'
import { engine, plainError } from './channel.ts'
import { type Chainable, chainable, declareTest, toPlainData } from './declare.ts'
import type { TaskCheckOptions } from './options.ts'

type DeclareCheck = (task: string | readonly string[], options?: TaskCheckOptions) => void

/** Declares what `trials check` does, as one Vitest test. It starts no agent. */
export const checkTask: Chainable<DeclareCheck> = chainable((flags) => (task, options = {}) => {
  const name = `check ${[task].flat().join(', ')}`
  const { test } = declareTest('checkTask()', name, flags, async (context) => {
    const findings = await engine()
      .checkTasks(test.file.name, toPlainData({ ...options, task }))
      .catch((error) => Promise.reject(plainError(error)))
    if (!findings) return context.skip()
    for (const advice of findings.advice) await context.annotate(advice)
    if (findings.problems.length > 0) throw plainError(findings.problems.join('\n'))
  })
  if (process.env[POOL_VARIABLE] === 'collect') test.meta.declaredCheck = toPlainData({ task })
})
