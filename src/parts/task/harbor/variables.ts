import { SetupError } from '../../../base/errors.ts'

const TEMPLATE = /^\$\{([A-Za-z_]\w*)(?::-(.*))?\}$/s
const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|AUTH/i

export interface Variables {
  env: Record<string, string>
  /** Those whose values are the host's, and must be neither stored nor part of a fingerprint. */
  secrets: Record<string, string>
  /** The names of the host's variables that were read. */
  taken: string[]
}

/** Fills in `${NAME}` and `${NAME:-default}` from the host. `table` names the table in messages. */
export function resolveVariables(
  given: Record<string, string>,
  host: NodeJS.ProcessEnv,
  table: string,
): Variables {
  const variables: Variables = { env: {}, secrets: {}, taken: [] }
  for (const [key, text] of Object.entries(given)) {
    const [, name, fallback] = TEMPLATE.exec(text) ?? []
    const own = name === undefined ? undefined : host[name]
    const value = name === undefined ? text : (own ?? fallback)
    if (value === undefined) {
      throw new SetupError(
        `${table}.${key} takes your variable ${name}, which is not set. Export it.`,
      )
    }
    if (own !== undefined) variables.taken.push(String(name))
    const isSecret = own && (SECRET_NAME.test(`${key} ${name}`) || /\/\/[^/]*@/.test(own))
    variables[isSecret ? 'secrets' : 'env'][key] = value
  }
  return variables
}
