import { createBirpc } from 'birpc'
import { createJiti } from 'jiti'
import { messageOf } from '../../../base/errors.ts'
import type { Agent } from '../agent.ts'
import type { ChildFunctions, EngineFunctions } from './protocol.ts'

const stop = new AbortController()
let agent: Agent

const functions: ChildFunctions = {
  async load(path) {
    agent = await createJiti(path).import<Agent>(path, { default: true })
    if (typeof agent?.run !== 'function') {
      throw new Error('Its default export must be an object with a run(context) method.')
    }
    return agent.meters
  },
  run: async (trial) =>
    agent.run({
      ...trial,
      sandbox: { exec: (command) => engine.exec(command) },
      signal: stop.signal,
      record: (event) => void engine.record.asEvent(event),
      report: (totals) => void engine.report.asEvent(totals),
      refund: (ms) => void engine.refund.asEvent(ms),
    }),
  abort: () => stop.abort(),
}

// Otherwise all that the engine would learn is the exit code.
process.on('uncaughtException', (error) => void engine.crashed.asEvent(messageOf(error)))

const engine = createBirpc<EngineFunctions, ChildFunctions>(functions, {
  post: (message) => process.send?.(message),
  on: (listener) => void process.on('message', listener),
  timeout: -1,
})
