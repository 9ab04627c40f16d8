import { type Command, InvalidArgumentError, Option } from 'commander'
import { AGENT_NAMES } from '../../parts/agent/registry.ts'
import { exitWith, inProject, parseCount, repeated, SANDBOX_HELP, storeOption } from './options.ts'

const RUN_HELP = `
An arm is name:key=value,key=value. Its keys are agent, model, command, script, spec, style,
rewriter, append, harness and claim. A style or an agent by itself is an arm of that name.

Examples:
  trials run tasks/slugify --arm reference --arm idle -n 1
  trials run tasks/slugify --model ollama/qwen3.5:9b --arm polite --arm blunt -n 20
  trials run "tasks/*" --model ollama/qwen3.5:9b --arm polite --arm blunt --detect 0.1
  trials run tasks/slugify --agent codex --model openai/gpt-5 --arm plain --arm "tdd:append=Write tests first."`

function share(text: string): number {
  if (Number(text) > 0 && Number(text) < 1) return Number(text)
  throw new InvalidArgumentError('Give a share between 0 and 1, such as 0.1 for 10 points.')
}

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65_536) return Number(text)
  throw new InvalidArgumentError('Give a number up to 65535, or 0 for any free port.')
}

export function addRunning(program: Command): void {
  inProject(program, 'run', 'run arms on some tasks, with no experiment file')
    .argument('<task>', 'a task folder, or a glob')
    .option('--arm <arm>', 'an arm; repeatable', repeated, [])
    .option('-n, --n <count>', 'trials an arm (default: 20)', parseCount)
    .option('--detect <share>', 'draw tasks until a verdict is in; 0.1 is 10 points', share)
    .addOption(
      new Option('--agent <agent>', 'for every arm (default: builtin)').choices(AGENT_NAMES),
    )
    .option('--model <provider/name>', 'the agent’s model')
    .option('--script <path>', 'a scripted model in its place')
    .option('--command <line>', 'a shell line as the agent')
    .option('--spec <file>', 'another spec of the task')
    .option('--rewriter <provider/name>', 'the model that rewrites in a style')
    .option('--claim', 'ask for a first line of done or not done')
    .option('--timeout <seconds>', 'the agent’s time limit (default: 300)', parseCount)
    .option('--sandbox <name>', SANDBOX_HELP)
    .option('--reuse <mode>', 'always, resume or never')
    .option('--seed <number>', 'decides the order of trials')
    .option('--budget-usd <dollars>', 'the most that this run may spend')
    .option('--concurrency <count>', 'trials at a time')
    .addOption(storeOption())
    .addHelpText('after', RUN_HELP)
    .action(async (task, options) => exitWith(await (await import('../run.ts')).run(task, options)))

  inProject(program, 'worker', 'run the trials of a queue, with this machine’s keys and sandboxes')
    .option('--queue <name>', 'the queue (default: TRIALS_QUEUE)')
    .option('--concurrency <count>', 'trials at a time (default: 1)')
    .option('--sandbox <name>', SANDBOX_HELP)
    .addOption(storeOption())
    .action(async (options) => (await import('../worker.ts')).worker(options))

  inProject(program, 'merge', 'merge the stores of all shards, and evaluate the gates once')
    .argument('<stores...>', 'one for each shard')
    .option('-t, --testNamePattern <pattern>', 'as the shards were given it')
    .option('-u, --update', 'update the baselines')
    .action(async (stores, options) =>
      exitWith(await (await import('../merge.ts')).merge(stores, options)),
    )

  inProject(program, 'serve', 'serve the REST API and the live report, on loopback')
    .option('--port <port>', 'the port', port, 7357)
    .action(async (options) => (await import('../serve.ts')).serve(options))
}
