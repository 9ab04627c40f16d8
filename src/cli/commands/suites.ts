import { type Command, InvalidArgumentError } from 'commander'
import { exitWith, inProject, parseCount, repeated, sandboxOption } from './options.ts'

function parseDay(text: string): number {
  const ms = Date.parse(text)
  if (/^\d{4}-\d\d-\d\d$/.test(text) && ms && new Date(ms).toISOString().startsWith(text)) return ms
  throw new InvalidArgumentError('Give a day, such as 2026-01-31.')
}

export function addSuites(program: Command): void {
  inProject(program, 'mine', 'make tasks of a repository’s commits, and prove each sound')
    .argument('[repository]', 'a path or a URL', '.')
    .option(
      '--count <count>',
      'the tasks wanted, with those that are there already',
      parseCount,
      30,
    )
    .option('--output <folder>', 'where they go', 'tasks')
    .option('--since <day>', 'only commits from this day on (UTC)', parseDay)
    .option('--until <day>', 'only commits up to this day', parseDay)
    .option('--path <path>', 'only commits that change source here; repeatable', repeated, [])
    .option(
      '--max-lines <count>',
      'the most lines of source that a commit changes',
      parseCount,
      400,
    )
    .option('--max-files <count>', 'the most files of source', parseCount, 10)
    .option('--setup <line>', 'installs the dependencies, in place of what is worked out')
    .option('--model <provider/name>', 'writes the specs, and never sees a fix')
    .option('--concurrency <count>', 'commits at a time (default: one a core, up to 4)', parseCount)
    .addOption(sandboxOption())
    .action(async (repository, options) =>
      exitWith(await (await import('../mine.ts')).printMined(repository, options)),
    )

  inProject(program, 'import', 'make tasks of SWE-bench rows, or of a skill’s evals.json')
    .argument('<file>', 'JSON or JSONL')
    .option('--output <folder>', 'where they go', 'tasks')
    .option('--clones <folder>', 'holds the repositories, in place of GitHub')
    .action(async (file, options) =>
      exitWith(await (await import('../import.ts')).importRows(file, options)),
    )
}
