import { describe, expect, test } from 'vitest'
import { startNemoclaw } from '../../src/parts/sandbox/nemoclaw/nemoclaw.ts'
import { runArms } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { answerTask, field } from '../support/project.ts'
import { sandboxContract } from '../support/sandbox-contract.ts'
import { provided } from '../support/sandboxes.ts'

// These use the NemoClaw on PATH, with your environment, and the first one calls the model.
const model = process.env.TEST_LIVE_NEMOCLAW
const env = { DOCKER_HOST: undefined, CONTAINER_HOST: undefined, ...process.env }

test.runIf(model)('OpenClaw solves a task in a live NemoClaw, and again after a wipe', async () => {
  const arm = {
    agent: { kind: 'openclaw', model },
    n: 2,
    prompt: 'Write 42 to the file answer.txt.',
  }
  const options = { sandbox: 'nemoclaw', nemoclaw: { reuse: true } }
  const { arms, progress } = await runArms(folder(answerTask()), { a: arm }, { options, env })
  console.log(progress.flatMap(({ doing }) => doing ?? []))
  expect(field(arms.a, 'detail')).toEqual([null, null])
  expect(field(arms.a, 'testsPassed')).toEqual([true, true])
  expect(field(arms.a, 'sandboxReused')).toEqual([false, true])
  for (const name of ['inputTokens', 'toolCalls', 'invocations']) {
    expect(Math.min(...field(arms.a, name)), name).toBeGreaterThan(0)
  }
})

// One onboarding for each test.
describe.runIf(model)('a live NemoClaw sandbox', () => {
  const provider = () => provided(startNemoclaw, { reuse: false, model }, { env })
  sandboxContract(provider, { streams: false, emptyHome: false })
})
