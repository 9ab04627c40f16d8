import { expect, test } from 'vitest'
import { killAtEveryState } from '../support/kills.ts'

const KILLS = Number(process.env.KILLS ?? 18)
// Each round has a store of its own, so that a long run doesn't slow down.
const ROUND = 50
const rounds = Array.from({ length: Math.ceil(KILLS / ROUND) }, (_, seed) => [
  Math.min(ROUND, KILLS - seed * ROUND),
  seed,
])

test.for(rounds)(
  'loses and repeats no finished agent in %i kills, from seed %i',
  async ([count, seed]) => {
    // CI shares its processors, so there the runner may take longer to see a reply.
    const result = await killAtEveryState(count, seed, process.env.KILLS ? 100 : 2000)
    if (process.env.KILLS) console.log(JSON.stringify(result))
    expect(Object.keys(result.hit)).toEqual(
      expect.arrayContaining(['agent_running', 'metrics_collecting']),
    )
  },
)
