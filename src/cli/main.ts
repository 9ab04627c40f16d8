import { createRequire } from 'node:module'
import { Command, CommanderError } from 'commander'
import { messageOf } from '../base/errors.ts'
import { addReading } from './commands/reading.ts'
import { addRunning } from './commands/running.ts'
import { addSetup } from './commands/setup.ts'
import { addSuites } from './commands/suites.ts'

const EPILOGUE = `
To run the experiment files: npx vitest --project bench

A run is named by the start of its id, as "latest", or as "latest~1" for the one before.
Exit codes: 0 all is well; 1 it ran, and found a failure; 2 it could not run.`

/** Each command loads its code only when it is run. */
export function program(): Command {
  const { version } = createRequire(import.meta.url)('vitest-trials/package.json')
  const trials = new Command('trials')
    .description('Controlled experiments on AI coding agents')
    .version(version)
    .exitOverride()
    .addHelpText('after', EPILOGUE)
  addSetup(trials.commandsGroup('Before a run:'))
  addSuites(trials.commandsGroup('Making tasks:'))
  addRunning(trials.commandsGroup('Running:'))
  addReading(trials.commandsGroup('Results:'))
  return trials
}

export async function main(argv: string[]): Promise<void> {
  // The reader, such as `head`, has had enough.
  process.stdout.on('error', () => {})
  if (Object.keys(process.env).some((name) => /^TRIALS_/i.test(name))) {
    const { unknownVariables } = await import('../engine/settings.ts')
    for (const message of unknownVariables(process.env)) console.error(`warning: ${message}`)
  }
  try {
    await program().parseAsync(argv)
  } catch (error) {
    if (!(error instanceof CommanderError)) console.error(`error: ${messageOf(error)}`)
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2
  }
}
