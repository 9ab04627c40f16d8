import { createRequire } from 'node:module'
import { Command, Option } from 'commander'
import { messageOf } from '../errors.ts'

export async function main(argv: string[]): Promise<void> {
  const { version } = createRequire(import.meta.url)('vitest-trials/package.json')
  const program = new Command('trials')
    .description('Reads the results of experiments. To run them: npx vitest --project bench')
    .version(version)
  program
    .command('export')
    .description('print the latest run, with every trial’s prompt, reply, transcript and diff')
    .addOption(new Option('--format <format>', 'what to print').choices(['json']).default('json'))
    .addOption(
      new Option('--store <path>', 'the store (default: this project’s)').env('TRIALS_STORE'),
    )
    .action(async ({ store }: { store?: string }) => {
      const { exportLatestRun } = await import('./export.ts')
      await exportLatestRun(process.cwd(), store, process.stdout)
    })

  try {
    await program.parseAsync(argv)
  } catch (error) {
    program.error(`error: ${messageOf(error)}`)
  }
}
