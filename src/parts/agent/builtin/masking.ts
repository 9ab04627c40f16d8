import { randomBytes } from 'node:crypto'
import type { MaskedFailure } from '../../../data/transcript.ts'
import type { Command, Exit } from '../../sandbox/sandbox.ts'
import { type Site, sitesIn } from './sites.ts'
import type { Exec } from './tool.ts'

const BROKEN_PIPE = 141
const MOST = 5
const COMMAND_LENGTH = 200

/** Runs a shell line, and also tells which of its commands failed although it exited 0. */
export async function execUnmasking(
  exec: Exec,
  command: Command,
): Promise<Exit & { masked: MaskedFailure[] }> {
  const sites = sitesIn(command.run)
  if (sites.length === 0) return { ...(await exec(command)), masked: [] }
  const file = `"\${TMPDIR:-/tmp}/.exits-${randomBytes(6).toString('hex')}"`
  const exit = await exec({ ...command, run: withProbes(command.run, sites, file) })
  if (exit.code !== 0) return { ...exit, masked: [] }
  const { stdout } = await exec({ run: `head -n 1000 ${file}; rm -f ${file}` })
  const failures = [...new Set(stdout.split('\n'))].flatMap((line) => {
    const [site, ...codes] = line.split(' ').map(Number)
    // sh has only the last command's code.
    const parts = sites[site ?? -1]?.parts.slice(-codes.length) ?? []
    return parts.flatMap(({ text, question, watched }, index) => {
      const code = codes[index] ?? 0
      const harmless = code === 0 || (question && code === 1) || code === BROKEN_PIPE
      return watched && !harmless ? { command: text.slice(0, COMMAND_LENGTH), code } : []
    })
  })
  return { ...exit, masked: failures.slice(0, MOST) }
}

/**
 * Follows each site with a call that notes its exit codes, and hands on `$?` and `$_` as they were.
 * The `&&` keeps `set -e` from acting on that call, and no line is added, so line numbers hold.
 */
function withProbes(source: string, sites: Site[], file: string): string {
  const note = `set -- "$1" "$?" "\${BASH+\${PIPESTATUS[*]}}"; case $2$3 in *[1-9]*) command echo "$1 \${3:-$2}" >> "$__exits";; esac; return "$2"`
  let probed = `__exits=${file}; __exit() { ${note}; }; `
  let at = 0
  for (const [index, { pos, end }] of sites.entries()) {
    const probe = `{ __exit ${index} "\${_-}" && : "\${_-}"; } 2>/dev/null`
    probed += `${source.slice(at, pos)}{ ${source.slice(pos, end)}; ${probe}; }`
    at = end
  }
  return probed + source.slice(at)
}
