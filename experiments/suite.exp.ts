import { builtin, compare, describe, expect, gate, trial } from 'vitest-trials'
import { hasPytest, model } from './setup.ts'

// Does a sentence about edge cases help over a whole suite? Tasks are drawn until that is settled.
describe('suite', () => {
  const python = ['tasks/fizzbuzz', 'tasks/batch-allocate', 'tasks/order-processor']
  const setup = {
    task: ['tasks/parse-duration', 'tasks/word-count', ...(hasPytest() ? python : [])],
    agent: builtin({ model: model('suite') }),
    limits: { timeMs: 300_000, iterations: 30 },
  }

  const plain = trial('plain', setup)
  const careful = trial('careful', {
    ...setup,
    prompt: (spec) => `${spec}\nList the edge cases before you write any code.\n`,
  })
  // So large a difference is found in a few trials. On a suite of your own, try 0.1.
  compare(careful, plain, { stopEarly: { detect: 0.3 } })

  gate('the sentence helps', () => {
    expect(careful).toBeat(plain, 'succeeded')
  })
})
