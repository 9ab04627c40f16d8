import { type MessagePort, parentPort } from 'node:worker_threads'
import { createBirpc } from 'birpc'
import { createJiti } from 'jiti'
import type { Agent } from '../agent.ts'
import type { EngineFunctions, ThreadFunctions } from './protocol.ts'

const port = parentPort as MessagePort
const stop = new AbortController()
let agent: Agent

const functions: ThreadFunctions = {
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

const engine = createBirpc<EngineFunctions, ThreadFunctions>(functions, {
  post: (message) => port.postMessage(message),
  on: (listener) => void port.on('message', listener),
  timeout: -1,
})
