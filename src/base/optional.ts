import { codeOf, messageOf, SetupError } from './errors.ts'

/** For the `catch` of an import that needs an optional peer. `purpose` starts the message. */
export function explainMissing(purpose: string, ...packages: string[]) {
  return (error: unknown): never => {
    const missing =
      codeOf(error) === 'ERR_MODULE_NOT_FOUND' &&
      packages.find((name) => messageOf(error).includes(`'${name}'`))
    if (!missing) throw error
    throw new SetupError(
      `${purpose}${missing} is not installed. Run \`npm install -D ${packages.join(' ')}\`.`,
    )
  }
}
