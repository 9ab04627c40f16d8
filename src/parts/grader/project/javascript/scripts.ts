// Flattens a script of package.json into the commands that it runs, through the scripts it calls.
import { posix } from 'node:path'
import picomatch from 'picomatch'
import { type AndOr, type Command, type PipelineNode, parse, type Statement } from 'unbash'
import type { Tree } from '../../../../base/files/tree.ts'
import { manifestIn } from './manifest.ts'

export interface ShellWord {
  /** The word as it is written, with its quotes. */
  text: string
  value: string
}

export interface ScriptCommand {
  folder: string
  /** The scripts that lead to it, outermost first. */
  scripts: string[]
  /** Commands that set variables for it, such as `export TZ=UTC`. */
  exports: string[]
  /** The command's assignments, name and arguments. */
  words: ShellWord[]
  /** The whole of it, with its pipes and redirections. */
  line: string
}

type Place = Pick<ScriptCommand, 'folder' | 'scripts' | 'exports'>

const MANAGER = /^(npm|pnpm|yarn|bun)$/
const QUIET_FLAG = /^(-s|--silent|--if-present|--sequential|--parallel|-y|--yes|--no(-install)?)$/
const SCRIPT_RUNNER = /^(npm-run-all2?|run-[sp]|concurrently)$/
const SETS_VARIABLES = /^(cross-env|env)$/

export const isAssignment = ({ text }: ShellWord) => /^["']?\w+=/.test(text)

/** The words of the first command in a shell line. */
export function scriptWords(line: string): ShellWord[] {
  const [first] = parse(line).commands
  return first?.command.type === 'Command' ? wordsOf(first.command) : []
}

/** What a shell line runs when it is started in `folder`. */
export function commandsOf(tree: Tree, folder: string, line: string): ScriptCommand[] {
  return flatten(tree, { folder, scripts: [], exports: [] }, line)
}

function wordsOf({ prefix, name, args }: Command): ShellWord[] {
  return [...prefix, name, ...args].flatMap((node) => {
    if (node?.type === 'Word') return { text: node.text, value: node.value }
    return node?.type === 'Assignment' ? { text: node.text, value: node.text } : []
  })
}

function flatten(tree: Tree, start: Place, source: string): ScriptCommand[] {
  let place = start
  function visit(node: Statement | AndOr | PipelineNode, end = node.end): ScriptCommand[] {
    if (node.type === 'Statement') return visit(node.command)
    if (node.type === 'AndOr') {
      // What follows `||` runs only on a failure, so it stays a part of the command before it.
      return node.commands.flatMap((command, at) => {
        if (node.operators[at - 1] === '||') return []
        const last = node.operators.indexOf('&&', at)
        return visit(command, node.commands.at(last)?.end)
      })
    }
    if (node.type === 'Subshell' || node.type === 'BraceGroup') {
      return flatten(tree, place, source.slice(node.body.pos, node.body.end))
    }
    const first = node.type === 'Pipeline' ? node.commands[0] : node
    const words = first?.type === 'Command' ? wordsOf(first) : []
    const line = source.slice(node.pos, end)
    const [name, target = '.'] = words.map(({ value }) => value)
    if (name === 'cd') {
      place = { ...place, folder: posix.join(place.folder, target, '.').replace(/^\.$/, '') }
    } else if (
      /^(export|unset|\.|source)$/.test(name ?? '') ||
      (name && words.every(isAssignment))
    ) {
      place = { ...place, exports: [...place.exports, line] }
    } else {
      return expand(tree, { ...place, words, line })
    }
    return []
  }
  return parse(source).commands.flatMap((statement) => visit(statement))
}

/** Puts the commands of the scripts that a command calls in its place. */
function expand(tree: Tree, command: ScriptCommand): ScriptCommand[] {
  const { folder, words } = command
  const start = words.findIndex((word) => !isAssignment(word) && !SETS_VARIABLES.test(word.value))
  const assignments = words.slice(0, Math.max(start, 0)).filter(isAssignment)
  const exports = [...command.exports, ...assignments.map(({ text }) => `export ${text}`)]
  const [program, ...rest] = words.slice(Math.max(start, 0))
  const name = program?.value ?? ''
  const scripts = manifestIn(tree, folder)?.scripts ?? {}
  const textOf = (some: ShellWord[]) => some.map(({ text }) => text).join(' ')
  const runLine = (line: string) => flatten(tree, { ...command, exports }, line)

  function runScript(script: string, args = ''): ScriptCommand[] {
    const source = scripts[script]
    if (typeof source !== 'string' || command.scripts.includes(script)) return []
    const place = { folder, exports, scripts: [...command.scripts, script] }
    return flatten(tree, place, `${source} ${args}`)
  }
  const runWithHooks = (script: string, args = '') => [
    ...runScript(`pre${script}`),
    ...runScript(script, args),
    ...runScript(`post${script}`),
  ]
  const runMatching = (matches: (script: string) => boolean) =>
    Object.keys(scripts).flatMap((script) => (matches(script) ? runWithHooks(script) : []))

  if (SCRIPT_RUNNER.test(name)) {
    return rest.flatMap(({ value }) => {
      const task = name === 'concurrently' ? /^(?:p?npm|yarn):(.+)/.exec(value)?.[1] : value
      if (task === undefined) return /\s/.test(value) ? runLine(value) : []
      const [glob = '', ...args] = task.split(/\s+/).filter((word) => word !== '--')
      if (glob in scripts) return runWithHooks(glob, args.join(' '))
      const matches = picomatch(glob.replaceAll(':', '/') || '-')
      return runMatching((script) => matches(script.replaceAll(':', '/')))
    })
  }
  const args = rest.slice(
    Math.max(
      0,
      rest.findIndex(({ value }) => !QUIET_FLAG.test(value)),
    ),
  )
  const [verb, ...after] = args
  if (name === 'npx' || (MANAGER.test(name) && verb?.value === 'exec')) {
    const run = (name === 'npx' ? args : after).filter(({ value }, at) => at || value !== '--')
    return run[0]?.value.startsWith('-') ? [command] : runLine(textOf(run))
  }
  const runs = name === 'node' ? verb?.value === '--run' : /^run(-script)?$/.test(verb?.value ?? '')
  if (!MANAGER.test(name) && !(name === 'node' && runs)) return [command]

  const [called, ...passed] = (runs ? after : args).filter(
    ({ value }) => value !== '--' && !QUIET_FLAG.test(value),
  )
  const script = called?.value === 't' ? 'test' : (called?.value ?? '')
  const reachesOut = passed.some(({ value }) => /^(-ws?|--workspaces?|--prefix)(=|$)/.test(value))
  if (reachesOut && name === 'npm') return [command]
  if (script in scripts) return runWithHooks(script, textOf(passed))
  const pattern = /^\/(.+)\/$/.exec(script)?.[1]
  if (pattern) return runMatching((one) => new RegExp(pattern).test(one))
  // Yarn and pnpm also run a package's program by its name.
  const isProgram = called && /^(vitest|jest|mocha|node|tsx|tsc|nyc|c8|cross-env)$/.test(script)
  return isProgram ? runLine(textOf([called, ...passed])) : [command]
}

/** The variables that a package manager gives to a script. */
export function scriptVariables(tree: Tree, { folder, scripts }: Place): Record<string, string> {
  const { name, version, config } = manifestIn(tree, folder) ?? {}
  const settings = Object.entries(config ?? {}).map(([key, value]) => [`config_${key}`, value])
  const variables = [['name', name], ['version', version], ...settings]
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [`npm_package_${key}`, String(value)])
  return { ...Object.fromEntries(variables), npm_lifecycle_event: scripts.at(-1) ?? 'test' }
}
