import { constants } from 'node:os'
import { stripVTControlCharacters } from 'node:util'
import { plural } from '../../../base/units.ts'
import { listNames } from '../../../base/words.ts'
import { holdersOf } from './ports.ts'
import type { CommandReport, Exec, Narration } from './tool.ts'

/** What happened, and what to do about it. */
type Finding = [summary: string, ...nextSteps: string[]]

const NOT_FOUND = /(?:^|: )([^\s:]+): (?:command )?not found$/m
const NO_FILE = /^(?:[^\n:]*: )(?:line \d+: )?([^\s:]+): No such file or directory$/m
const DENIED = /^.*(Permission denied|EACCES|Read-only file system).*$/m
const PYTHON_MODULE = /No module named '?([\w.]+)/
const NODE_MODULE = /Cannot find (?:module|package) '([^']+)'/
const BUSY_PORT = /EADDRINUSE|address already in use/i
// pytest, unittest, TAP, node:test, Vitest, Jest, Go and Cargo.
const FAILING_TEST =
  /^(?:FAILED (\S+::\S+)|(?:FAIL|ERROR): (test\w*)|[ \t]*not ok \d+ - (?!.*# (?:TODO|SKIP))(.+)|[ \t]*✖ (.+) \([\d.]+m?s\)$| FAIL +(\S+ > .+)| {2}● (?!Console)(.+)|[ \t]*--- FAIL: (\S+)|test (\S+) \.\.\. FAILED)/gm

export function signalOf(code: number): string | undefined {
  return Object.entries(constants.signals).find(([, number]) => number === code - 128)?.[0]
}

/** Says in words what a command did, from its exit codes and output alone. */
export async function narrate(report: CommandReport, exec: Exec): Promise<Narration> {
  const { command, status, masked, truncated } = report
  const output = stripVTControlCharacters(`${report.stderr}\n${report.stdout}`)
  const code = masked[0]?.code ?? report.code
  // A log that merely mentions an error is none.
  const troubled = status !== 'ok' && status !== 'timeout'
  const findings = [
    endingOf(report),
    troubled && causeOf(output, code),
    troubled && BUSY_PORT.test(output) && (await busyPort(`${command}\n${output}`, exec)),
    troubled && failingTests(output),
    truncated && [
      'The middle of its output was cut.',
      'To see that part, send the output to a file and search it.',
    ],
  ].filter((finding) => Array.isArray(finding))
  return {
    summary: findings.map(([summary]) => summary).join(' '),
    nextSteps: findings.flatMap((finding) => finding.slice(1)),
  }
}

function endingOf({ status, code, masked: [hidden] }: CommandReport): Finding {
  if (status === 'timeout') {
    return [
      'The command timed out.',
      'Run less at a time, or start it in the background with its output sent to a file.',
    ]
  }
  if (hidden) {
    const signal = signalOf(hidden.code)
    return [
      `\`${hidden.command}\` failed with exit code ${hidden.code}${signal ? ` (${signal})` : ''}, and the rest of the line hid that.`,
      'Take this as a failure, although the shell exited 0.',
    ]
  }
  const signal = signalOf(code)
  if (!signal) {
    return [
      status === 'ok' ? 'The command succeeded.' : `The command failed with exit code ${code}.`,
    ]
  }
  const step =
    signal === 'SIGKILL'
      ? 'See whether it ran out of memory, or another command killed it.'
      : 'Look in its last output for what it was doing.'
  return [`The command was ended by ${signal}.`, step]
}

function causeOf(output: string, code: number): Finding | undefined {
  const missing =
    NOT_FOUND.exec(output)?.[1] ?? (code === 127 ? NO_FILE.exec(output)?.[1] : undefined)
  if (missing) {
    return [
      `The command \`${missing}\` was not found.`,
      'Check its spelling and its path, or use a program that is installed.',
    ]
  }
  const module = (PYTHON_MODULE.exec(output) ?? NODE_MODULE.exec(output))?.[1]
  if (module) {
    return [
      `The module \`${module}\` is missing.`,
      'If it is one of the project’s, check its name and path. If not, see whether it is installed, or do without it.',
    ]
  }
  const denied = DENIED.exec(output)?.[0].trim().slice(0, 200)
  if (!denied) return undefined
  const step =
    code === 126
      ? 'Make the file executable with chmod +x, or run it through its interpreter.'
      : 'Look at its mode with ls -l, or use a path inside the workspace.'
  return [`Permission was denied (${denied}).`, step]
}

async function busyPort(text: string, exec: Exec): Promise<Finding> {
  const holders = (await holdersOf(text, exec)).slice(0, 3)
  if (holders.length === 0) {
    return [
      'The port is already in use, by a process that can’t be seen from here.',
      'Use another port.',
    ]
  }
  const held = holders.map(
    ({ port, pid, command }) => `port ${port} is held by process ${pid} (${command})`,
  )
  const pids = [...new Set(holders.map(({ pid }) => pid))]
  return [
    `The port is already in use: ${listNames(held)}.`,
    `Use that server, or another port. If you started it and no longer need it: kill ${pids.length > 1 ? '<its id>' : pids[0]}`,
  ]
}

function failingTests(output: string): Finding | undefined {
  const names = [
    ...new Set(
      [...output.matchAll(FAILING_TEST)].map((found) =>
        found.slice(1).join('').trim().slice(0, 150),
      ),
    ),
  ]
  if (names.length === 0) return undefined
  return [
    `${plural(names.length, 'test')} failed: ${listNames(names)}.`,
    `Read the assertion of ${names[0]}, and run that test alone.`,
  ]
}
