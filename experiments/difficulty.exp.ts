import { builtin, describe, expect, gate, trial } from 'vitest-trials'
import { lacksPytest, model } from './setup.ts'

// A task that a model always solves, or never does, can show no difference between two arms.
// This finds the ones in between.
describe.skipIf(lacksPytest('difficulty'))('difficulty', () => {
  const python = trial('python', {
    task: ['tasks/fizzbuzz', 'tasks/batch-allocate', 'tasks/order-processor'],
    agent: builtin({ model: model('difficulty') }),
    n: 3,
    limits: { timeMs: 300_000, iterations: 30 },
  })

  gate('the agent finishes within its limits', () => {
    expect(python).toHaveRate('completed', { atLeast: 0.75 })
  })
})
