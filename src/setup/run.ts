import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { explained, SetupError } from '../errors.ts'
import { Intake } from '../files/intake.ts'
import { type Entry, type Tree, TreeError } from '../files/tree.ts'
import { hashData } from '../hash.ts'
import { secretValues } from '../input/secrets.ts'
import { Redactor } from '../redact.ts'
import type { BackendContext } from '../sandbox/backend.ts'
import type { SandboxProvider } from '../sandbox/sandbox.ts'
import { cacheFolder } from '../store/location.ts'
import { hashWorkspace } from '../task/repository.ts'
import type { Setup, Task } from '../task/task.ts'
import { readResult, writeResult } from './cache.ts'

const LIMITS = { maxMebibytes: 8192, maxEntries: 1_000_000 }
const OUTPUT_BYTES = 3000

// How this machine reaches its package registries. Nothing else of the user's is passed on.
const ADDRESSES = /^((https?|all|no)_proxy|npm_config_registry|(pip|uv)_(extra_)?index_url)$/i
const CERTIFICATES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'PIP_CERT']

/** The files that a task's `setup` adds or changes. It runs unless they are in the cache. */
export async function setupResult(
  task: Task,
  setup: Setup,
  sandboxes: SandboxProvider,
  context: BackendContext,
): Promise<Tree> {
  const short = (data: unknown) => hashData(data).slice(0, 16)
  const folder = join(cacheFolder(context.root), 'setup', short([task.name, sandboxes.name]))
  const machine = [process.platform, process.arch, sandboxes.identity]
  const key = short([setup.run, hashWorkspace(task, task.starter), machine])
  const cached = readResult(folder, key)
  if (cached) return cached
  await writeResult(folder, key, (hold) => runSetup(task, setup, sandboxes, context, hold))
  const result = readResult(folder, key)
  if (result) return result
  throw new SetupError(`the result of its setup can't be read back from ${folder}. Run again.`)
}

async function runSetup(
  task: Task,
  { run, secrets: names }: Setup,
  sandboxes: SandboxProvider,
  { env, signal, onWork }: BackendContext,
  hold: (entry: Entry) => Entry,
): Promise<Tree> {
  const secrets = await explained('its setup needs a secret, but ', () => secretValues(names, env))
  const addresses = Object.entries(env).flatMap(([name, value]) =>
    value && ADDRESSES.test(name) ? [[name, value] as const] : [],
  )
  const certificates = CERTIFICATES.filter((name) => existsSync(env[name] ?? '')).map(
    (name) => [name, env[name] as string] as const,
  )
  const logins = addresses.flatMap(([, value]) => /\/\/([^/]*:[^/]*)@/.exec(value)?.[1] ?? [])
  const redactor = new Redactor([...Object.values(secrets), ...logins])

  onWork(`setting up ${task.name}: ${run}`)
  const sandbox = await sandboxes.create(
    {
      workspace: task.starter,
      network: true,
      hide: [task.folder],
      mounts: [...new Set(certificates.map(([, path]) => path))],
    },
    signal,
  )
  try {
    const passed = { ...Object.fromEntries([...addresses, ...certificates]), ...secrets }
    const exit = await sandbox.exec({ run: `exec 2>&1; set -e; ${run}`, env: passed }, signal)
    signal.throwIfAborted()
    if (exit.code !== 0) {
      const printed = redactor.text(exit.stdout).trim().slice(-OUTPUT_BYTES)
      throw new SetupError(
        `its setup exited with code ${exit.code}. Fix "${run}" in task.yaml, or the starter.${printed && ` It printed:\n${printed}`}`,
      )
    }
    const clean = (entry: Entry) => hold(redactor.entry(entry))
    return await sandbox.copyOut(new Intake({ ...LIMITS, given: task.starter, hold: clean }))
  } catch (error) {
    if (!(error instanceof TreeError)) throw error
    throw new SetupError(`the result of its setup can't be kept: ${error.message}.`)
  } finally {
    await sandbox.close()
  }
}
