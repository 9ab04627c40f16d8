import { SetupError } from '../../../base/errors.ts'
import { findProgram, resolveUserPath } from '../../../base/files/paths.ts'
import { runProgram } from '../../../base/program.ts'
import type { BackendContext } from '../backend.ts'
import { fromExeca, lastWords } from '../child.ts'
import type { NemoclawSettings } from './options.ts'

/** The release whose source and manual this driver follows. */
const WRITTEN_FOR = 'v0.0.114'
// Before it, `exec` refuses an argument with a line break.
const OLDEST_PATCH = 85

const INSTALL = `Install NemoClaw Classic, ${WRITTEN_FOR} or a later v0.0.x, with the installer at github.com/NVIDIA/NemoClaw. The npm package named nemoclaw is not NVIDIA's.`

// Onboarding turns on web search and chat channels for whatever keys it finds, so it finds none.
const PASSED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|LANG|WSL_\w+|(XDG|DOCKER|DBUS|OPENSHELL|NEMOCLAW)_\w+|(https?|no)_proxy|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/

export interface NemoclawProgram {
  path: string
  version: string
  /** The last number of its version. Absent for a build that doesn't know it. */
  patch?: number
  env: Record<string, string>
}

export function findNemoclaw(
  { root, env }: Pick<BackendContext, 'root' | 'env'>,
  { path }: NemoclawSettings,
): string | undefined {
  return path ? resolveUserPath(root, path) : findProgram('nemoclaw', env.PATH ?? '')
}

/** Rejects with a `SetupError` unless it is a NemoClaw that has our commands. */
export async function checkNemoclaw(
  context: BackendContext,
  settings: NemoclawSettings,
): Promise<NemoclawProgram> {
  const path = findNemoclaw(context, settings)
  if (!path) throw new SetupError(`There is no nemoclaw on PATH. ${INSTALL}`)
  const passed = Object.entries(context.env).flatMap(([name, value]) =>
    value !== undefined && PASSED.test(name) ? [[name, value]] : [],
  )
  const env = { ...Object.fromEntries(passed), NEMOCLAW_DISABLE_TELEMETRY: '1' }
  const options = { cwd: '/', env, stdin: 'ignore', timeout: 60_000, reject: false } as const
  const result = fromExeca(await runProgram(path, ['--version'], options))
  const [version, major, minor, patch] = /(\d+)\.(\d+)\.(\d+)\S*/.exec(result.stdout) ?? []
  const otherwise = "Or choose another sandbox, such as sandbox: 'local'."
  if (result.code !== 0 || !version) {
    throw new SetupError(
      `${path} does not tell its version: ${lastWords(result)}\n${INSTALL} ${otherwise}`,
    )
  }
  // A build of Classic without its tags has one of these numbers, and the first is also v1's.
  if (/^0\.[01]\.0$/.test(`${major}.${minor}.${patch}`)) {
    const help = fromExeca(await runProgram(path, ['--help'], options))
    if (/\bnemoclaw onboard\b/.test(help.stdout)) return { path, version, env }
  }
  if (Number(major) > 0 || Number(minor) > 0) {
    throw new SetupError(
      `${path} is ${version}, a number of NemoClaw v1, whose plan and apply commands are incompatible. ${INSTALL} ${otherwise}`,
    )
  }
  if (Number(patch) < OLDEST_PATCH) {
    throw new SetupError(
      `${path} is NemoClaw v${version}, which is too old: its exec takes our commands only from v0.0.${OLDEST_PATCH}. ${INSTALL} ${otherwise}`,
    )
  }
  return { path, version, patch: Number(patch), env }
}
