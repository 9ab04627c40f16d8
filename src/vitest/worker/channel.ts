import { createBirpc } from 'birpc'
import { messageOf } from '../../base/errors.ts'
import { ENVELOPE, type EngineCalls, isOurs } from '../protocol.ts'

let connection: EngineCalls | undefined

/** The engine, in Vitest's main process. */
export function engine(): EngineCalls {
  connection ??= createBirpc<EngineCalls>(
    {},
    {
      post: (message) => process.send?.({ [ENVELOPE]: message }),
      on(listener) {
        process.on('message', (message) => isOurs(message) && listener(message[ENVELOPE]))
      },
      timeout: -1,
    },
  )
  return connection
}

/**
 * An error with no stack, which would only point into this package. Vitest prints errors that are
 * alike once, however many tests they fail.
 */
export function plainError(problem: unknown): Error {
  const error = new Error(messageOf(problem))
  error.stack = `Error: ${error.message}`
  return error
}
