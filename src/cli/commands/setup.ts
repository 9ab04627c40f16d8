import type { Command } from 'commander'
import { exitWith, inProject, parseCount, sandboxOption, withJson } from './options.ts'

export function addSetup(program: Command): void {
  withJson(
    program,
    'init',
    'add a working task, experiment and Vitest project, overwriting nothing',
  ).action(async (options) => (await import('../init.ts')).init(process.cwd(), options))

  withJson(
    program,
    'doctor',
    'try the sandboxes, agents, interpreters and keys here, and give the fixes',
  ).action(async ({ json = false }) =>
    exitWith(
      await (await import('../doctor/command.ts')).printDiagnosis(process.cwd(), process.env, json),
    ),
  )

  inProject(program, 'check', 'try tasks’ hidden tests on their reference, starter and mutants')
    .argument('[tasks...]', 'task folders or globs (default: all here and below)')
    .option('--repeats <count>', 'how often the reference must pass (default: 10)', parseCount)
    .addOption(sandboxOption())
    .action(async (tasks, options) =>
      exitWith(await (await import('../check.ts')).printChecks(tasks, options)),
    )

  const onExperiments = (name: string, description: string) =>
    inProject(program, name, description)
      .argument('[filters...]', 'parts of the experiment files’ paths')
      .option('-t, --testNamePattern <pattern>', 'only the arms whose full names match')
  onExperiments('plan', 'show what a run would do, cost and be able to detect').action(
    async (filters, options) => (await import('../plan.ts')).printPlan(filters, options),
  )
  onExperiments('prompts', 'show each rewrite of a spec as a diff')
    .option(
      '-n, --count <count>',
      'of this many trials an arm; new rewrites are stored',
      parseCount,
      1,
    )
    .action(async (filters, options) =>
      exitWith(await (await import('../prompts.ts')).printPrompts(filters, options)),
    )
}
