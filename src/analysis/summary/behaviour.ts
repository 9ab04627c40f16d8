// Gives the value of `ran()`, `edited()` and their like for one trial.

import picomatch from 'picomatch'
import { runsMatch } from '../../base/shell-match.ts'
import type { Behaviour } from '../../data/metrics.ts'
import type { Conduct } from '../../data/record.ts'

/** Each line holds the names that the agents have for one kind of tool. */
const SAME_TOOL = [
  /^(shell|bash|exec|exec_command|command_execution)$/,
  /^(edit|multiedit|notebookedit|write|apply_patch|file_change)$/,
  /^web_?search$/,
  /^web_?fetch$/,
]

/** A summary asks for each value many times, and shell lines and globs are slow to parse. */
const known = new WeakMap<string[], Map<string, boolean>>()
const matchers = new WeakMap<object, picomatch.Matcher>()

/** Null where the agent doesn't tell. */
export function valueOfBehaviour(behaviour: Behaviour, trial: Conduct): boolean | number | null {
  if (behaviour === 'linesChanged') return trial.changedLines
  if ('usedSkill' in behaviour) {
    const wanted = behaviour.usedSkill
    // A plugin's skill has the plugin's name ahead of its own.
    return trial.skillsUsed?.some((name) => name === wanted || name.endsWith(`:${wanted}`)) ?? null
  }
  if ('usedTool' in behaviour)
    return trial.toolsUsed?.some((tool) => isTool(tool, behaviour.usedTool)) ?? null
  if ('edited' in behaviour) {
    const matches = matchers.get(behaviour) ?? matcherOf(behaviour.edited)
    matchers.set(behaviour, matches)
    return trial.changedFiles?.some((path) => matches(path)) ?? null
  }
  return (
    trial.commands && ranOne(trial.commands, new RegExp(behaviour.ran.source, behaviour.ran.flags))
  )
}

function matcherOf(given: readonly string[]): picomatch.Matcher {
  const globs = given.map((glob) => glob.replace(/^\.\/|\/$/g, ''))
  const [exceptions, wanted] = [true, false].map((negated) =>
    globs
      .filter((glob) => glob.startsWith('!') === negated)
      .flatMap((glob) => [glob, `${glob}/**`].map((one) => one.slice(Number(negated)))),
  )
  return picomatch(wanted?.length ? wanted : '**', { dot: true, ignore: exceptions })
}

function ranOne(commands: string[], pattern: RegExp): boolean {
  const values = known.get(commands) ?? new Map<string, boolean>()
  const value = values.get(String(pattern)) ?? commands.some((line) => runsMatch(line, pattern))
  known.set(commands, values.set(String(pattern), value))
  return value
}

/** `wanted` names a tool, a server, or both. */
function isTool(tool: string, wanted: string): boolean {
  // The agents differ in which of these marks they keep in a server's name.
  const plain = (name: string) =>
    name
      .toLowerCase()
      .replace(/__|[./:]/g, '/')
      .replaceAll('-', '_')
  const [own, asked] = [plain(tool), plain(wanted).replace(/\/\*$/, '')]
  if (own === asked) return true
  const [prefix, server, ...rest] = own.split('/')
  if (prefix !== 'mcp') return SAME_TOOL.some((names) => names.test(own) && names.test(asked))
  const name = rest.join('/')
  return [server, name, `${server}/${name}`, `mcp/${server}`].includes(asked)
}
