import { type Command, InvalidArgumentError, Option } from 'commander'
import { messageOf } from '../../base/errors.ts'
import { listChoices } from '../../base/words.ts'
import { SANDBOX_NAMES, sandboxesThat } from '../../parts/sandbox/registry.ts'

export function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Give a whole number from 1.')
}

export const repeated = (value: string, all: string[]) => [...all, value]

export const storeOption = () =>
  new Option('--store <path>', 'the store (default: this project’s)').env('TRIALS_STORE')

export const sandboxOption = () =>
  new Option('--sandbox <name>', 'where to run').choices(sandboxesThat('grades'))

export const armsOption = () =>
  new Option('-t, --testNamePattern <pattern>', 'only the arms whose full names match').argParser(
    (text) => {
      try {
        return new RegExp(text)
      } catch (error) {
        throw new InvalidArgumentError(messageOf(error))
      }
    },
  )

export const withJson = (program: Command, name: string, description: string) =>
  program.command(name).description(description).option('--json', 'print JSON')

/** A command that takes the plugin's options from the Vitest config. */
export const inProject = (program: Command, name: string, description: string) =>
  withJson(program, name, description)
    .option('--project <name>', 'the Vitest project')
    .option('-c, --config <path>', 'the Vitest config')

export const exitWith = (code: number) => {
  process.exitCode = code
}

export const SANDBOX_HELP = listChoices(SANDBOX_NAMES)
