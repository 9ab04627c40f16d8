import { describe, expect, onTestFinished } from 'vitest'
import { startDocker } from '../../src/parts/sandbox/docker/docker.ts'
import { dockerSchema } from '../../src/parts/sandbox/docker/options.ts'
import { startNemoclaw } from '../../src/parts/sandbox/nemoclaw/nemoclaw.ts'
import { testEngine } from '../support/installed.ts'
import { standIn } from '../support/nemoclaw.ts'
import { sandboxContract } from '../support/sandbox-contract.ts'
import { provided } from '../support/sandboxes.ts'

describe.for(['docker', 'podman'])('a sandbox on %s', (name) => {
  let provider: unknown
  sandboxContract((context) => {
    provider ??= provided(startDocker, dockerSchema.parse(testEngine(context, name)))
    return provider
  })
})

describe('a sandbox on the stand-in for NemoClaw', () => {
  function provider(context) {
    const { env, refusals, sandboxes } = standIn(context)
    onTestFinished(() => expect([refusals(), sandboxes()]).toEqual([[], []]))
    return provided(startNemoclaw, { reuse: false, model: 'ollama/qwen3.5:9b' }, { env })
  }
  sandboxContract(provider, { streams: false, emptyHome: false })
})
