// Turns a package's test script into the steps that grading runs: its builds, then its tests.
import { posix } from 'node:path'
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { inFolder } from '../folders.ts'
import { FRAMEWORK_NAMES, FRAMEWORKS, type FrameworkName } from './frameworks.ts'
import { manifestIn } from './manifest.ts'
import {
  commandsOf,
  isAssignment,
  type ScriptCommand,
  type ShellWord,
  scriptVariables,
  scriptWords,
} from './scripts.ts'

/** One entry of the `steps` that runners/javascript/project.mjs runs. */
export type ScriptStep = { name: string; folder: string; env: Record<string, string> } & (
  | { line: string }
  /** `bin` is the program that must be installed for it, and options can follow `program`. */
  | { program: string; args: string; bin: string | undefined }
)

/** Programs that run the rest of their line. */
const WRAPPER = /^(cross-env|env|env-cmd|dotenvx?|nyc|c8|istanbul|node|tsx|xvfb-run|exec|time)$/
const CHECKER =
  /^(eslint|prettier|(semi|ts-|neo)?standard|xo|biome|ox(lint|fmt)|dprint|[jt]slint|jshint|stylelint|tsd|tstyche|dtslint|flow|knip|publint|attw|size-limit|cspell|playwright|cypress|karma)$/
const CHECKING_SCRIPT =
  /(^|[:_-])(pre|post)?(lint|format|fmt|style|types?|type-?check|check)($|[:_-])/
const TEST_SCRIPT = /(^|[:_-])(tests?|unit|spec|vitest|jest|mocha)($|[:_-])/
const SPECIAL_SCRIPT = /watch|ui$|debug|update|e2e|browser|bench/

/** Where the word that starts the framework is, or -1. */
function programAt(name: FrameworkName, tree: Tree, { words, folder }: ScriptCommand): number {
  const values = words.map(({ value }) => value)
  const first = words.findIndex((word) => !isAssignment(word))
  const at = values.findIndex((value, at) => at >= first && FRAMEWORKS[name].program.test(value))
  if (at < 0 || (at > first && !WRAPPER.test(posix.basename(values[first] ?? '')))) return -1
  const [program = '', ...args] = values.slice(at)
  if (/(react-scripts|craco)$/.test(program)) return args[0] === 'test' ? at + 1 : -1
  if (name === 'vitest' && /^(bench|list|init)$/.test(args[0] ?? '')) return -1
  if (name !== 'node' || program.endsWith('borp') || args.includes('--test')) return at
  const script = textAt(tree, inFolder(folder, args.at(-1) ?? '')) ?? ''
  return /['"]node:test['"]/.test(script) && !/\brun\(/.test(script) ? at : -1
}

export const startsFramework = (name: FrameworkName, tree: Tree, command: ScriptCommand) =>
  programAt(name, tree, command) >= 0

/** The commands of `npm test`. Where they don't start the framework, those of a script that does. */
export function testCommands(name: FrameworkName, tree: Tree, folder: string): ScriptCommand[] {
  const others = Object.keys(manifestIn(tree, folder)?.scripts ?? {})
    .filter((script) => TEST_SCRIPT.test(script) && !SPECIAL_SCRIPT.test(script))
    .filter((script) => /^(?!pre|post)[\w:.-]+$/.test(script))
    .sort((a, b) => Number(b.includes('unit')) - Number(a.includes('unit')))
  for (const script of ['test', ...others]) {
    const commands = commandsOf(tree, folder, `npm run ${script}`)
    const last = commands.findLastIndex((command) => startsFramework(name, tree, command))
    if (last >= 0) return commands.slice(0, last + 1)
  }
  return []
}

/** Leaves out linters and other frameworks. The task's `args` go to each test command. */
export function stepsOf(
  name: FrameworkName,
  tree: Tree,
  commands: ScriptCommand[],
  args: string,
): ScriptStep[] {
  const steps = commands.flatMap((command): ScriptStep[] => {
    const { folder, exports, line } = command
    const env = scriptVariables(tree, command)
    const step = { name: folder ? `${line.trim()} (in ${folder})` : line.trim(), folder, env }
    if (startsFramework(name, tree, command)) {
      return [{ ...step, ...testCommand(name, command, programAt(name, tree, command), args) }]
    }
    return onlyChecks(tree, command) ? [] : [{ ...step, line: [...exports, line].join('\n') }]
  })
  return [...new Map(steps.map((step) => [JSON.stringify({ ...step, env: 0 }), step])).values()]
}

function onlyChecks(tree: Tree, command: ScriptCommand): boolean {
  const values = command.words.filter((word) => !isAssignment(word)).map(({ value }) => value)
  const program = values.find((value) => !/^(cross-env|pnpm|yarn|run)$/.test(value)) ?? ''
  return (
    CHECKER.test(posix.basename(program)) ||
    values.includes('--noEmit') ||
    command.scripts.some((script) => CHECKING_SCRIPT.test(script) && !/build/.test(script)) ||
    FRAMEWORK_NAMES.some((other) => startsFramework(other, tree, command))
  )
}

function testCommand(name: FrameworkName, command: ScriptCommand, at: number, extra: string) {
  const { words, exports } = command
  // A wrapper such as istanbul passes on only what follows `--`.
  const end = words[at + 1]?.value === '--' ? at + 2 : at + 1
  const program = words.slice(0, end).map(({ text }) => text)
  const args = withoutDropped(name, [...words.slice(end), ...scriptWords(`: ${extra}`).slice(1)])
  if (name === 'vitest' && /^(watch|dev)$/.test(args[0] ?? '')) args.shift()
  const started = words[at]?.value ?? ''
  if (name === 'node' && !started.endsWith('borp') && !args.includes('--test'))
    program.push('--test')
  // node:test's files are listed through NODE_OPTIONS, which the script may set too.
  const keepPreload = (text: string) =>
    /^(export )?["']?NODE_OPTIONS=/.test(text)
      ? `${text}"\${TRIAL_PRELOAD:+ $TRIAL_PRELOAD}"`
      : text
  return {
    program: [...exports.map(keepPreload), program.map(keepPreload).join(' ')].join('\n'),
    args: args.join(' '),
    bin: started === FRAMEWORKS[name].dependency ? started : undefined,
  }
}

function withoutDropped(name: FrameworkName, words: ShellWord[]): string[] {
  const { droppedFlags, droppedOptions } = FRAMEWORKS[name]
  return words.flatMap(({ text, value }, at) => {
    const option = value.replace(/=.*/s, '')
    if (droppedFlags.test(option) || droppedOptions.test(option)) return []
    const before = words[at - 1]?.value ?? ''
    const isValue =
      before === '--bail' || droppedFlags.test(before)
        ? /^(\d+|true|false)$/.test(value)
        : droppedOptions.test(before) && !before.includes('=') && !value.startsWith('-')
    return isValue ? [] : text
  })
}
