import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'smol-toml'
import { z } from 'zod'
import { messageOf, SetupError } from '../../base/errors.ts'
import type { Tree } from '../../base/files/tree.ts'
import { check } from '../../base/input/check.ts'
import { envSchema } from '../../base/input/secrets.ts'
import { readText } from '../../base/input/text.ts'
import { readPart } from './folder.ts'
import type { Task } from './task.ts'

const seconds = z.number().positive().max(86_400).optional()
const phase = { timeout_sec: seconds, env: envSchema }

const fileSchema = z.looseObject({
  agent: z.looseObject({ timeout_sec: seconds }).prefault({}),
  verifier: z.looseObject(phase).prefault({}),
  solution: z.looseObject(phase).prefault({}),
  environment: z
    .looseObject({
      docker_image: z.string().min(1).optional(),
      workdir: z.string().regex(/^\//, 'It must be an absolute path.').optional(),
      cpus: z.number().positive().optional(),
      memory_mb: z.int().positive().optional(),
      memory: z
        .string()
        .regex(/^[\d.]+ ?[GM]i?B?$/i, 'Give a size such as "4G".')
        .optional(),
      env: envSchema,
      allow_internet: z.boolean().optional(),
      network_mode: z.string().optional(),
    })
    .prefault({}),
})

type Settings = z.output<typeof fileSchema>

/** Keys that would change what a trial means, and the values of each that do not. */
const UNSUPPORTED: Record<string, unknown[]> = {
  steps: [],
  'agent.user': [],
  'agent.network_mode': [],
  'verifier.user': [],
  'verifier.network_mode': [],
  'verifier.environment': [],
  'verifier.environment_mode': ['shared'],
  'verifier.collect': [],
  'environment.network_mode': ['public', 'no-network', 'none'],
  'environment.allowed_hosts': [],
  'environment.gpus': [0],
  'environment.tpu': [],
  'environment.os': ['linux'],
  'environment.mcp_servers': [],
  'environment.healthcheck': [],
  'environment.skills_dir': [],
}

const OFFLINE =
  'A Harbor task does not say whether it has the network. Harbor would give it one; here only its tests get it. To give it to the agent, set network_mode = "public" under [environment].'

export function loadHarbor(folder: string, name: string): Task {
  const { agent, verifier, solution, environment } = readSettings(folder, name)
  const part = (child: string, script: string) => {
    const tree = readPart(join(folder, child), `${name}/${child}`)
    return tree?.has(script) ? tree : undefined
  }
  const hidden = part('tests', 'test.sh')
  if (!hidden) throw new SetupError(`${name} is a Harbor task with no tests/test.sh. Add it.`)
  const { docker_image, workdir, env, cpus, memory, network_mode } = environment
  const context = docker_image ? undefined : part('environment', 'Dockerfile')
  if (!docker_image && !context) {
    throw new SetupError(
      `${name} has no environment/Dockerfile, and its task.toml no docker_image. Add one.`,
    )
  }
  const network = network_mode ? network_mode === 'public' : environment.allow_internet
  const ms = (limit?: number) => limit && Math.ceil(limit * 1000)
  const stated = memory ? Number.parseFloat(memory) * (/g/i.test(memory) ? 1024 : 1) : undefined
  const memoryMb = environment.memory_mb ?? (stated && Math.ceil(stated))
  return {
    name,
    folder,
    spec: readText(join(folder, 'instruction.md'), `${name}/instruction.md`),
    starter: new Map(),
    grading: {
      grader: { env: verifier.env, network: network ?? true },
      hidden,
      timeoutMs: ms(verifier.timeout_sec),
    },
    solution: part('solution', 'solve.sh'),
    network: network ?? false,
    image: docker_image ? { name: docker_image } : { context: context as Tree },
    container: { workdir, env, cpus, memoryMb, solutionEnv: solution.env },
    timeMs: ms(agent.timeout_sec),
    requiredTerms: [],
    secretParts: ['tests', 'solution'],
    notes: network === undefined ? [OFFLINE] : [],
  }
}

function readSettings(folder: string, name: string): Settings {
  const shown = `${name}/task.toml`
  const text = readText(join(folder, 'task.toml'), shown)
  let data: unknown
  try {
    data = parse(text)
  } catch (error) {
    throw new SetupError(`${shown} is not valid TOML. ${messageOf(error)}`)
  }
  const settings = check(fileSchema, data, () => shown, 'key')
  const refuse = (what: string) => {
    throw new SetupError(
      `${name} uses ${what}, which is not supported. Leave this task out, with "!${name}" in the list of tasks.`,
    )
  }
  for (const [key, harmless] of Object.entries(UNSUPPORTED)) {
    const value = key.split('.').reduce((table, part) => Object(table)[part], data)
    const unused = value === undefined || (Array.isArray(value) && value.length === 0)
    if (!unused && !harmless.includes(value)) {
      refuse(typeof value === 'object' ? key : `${key} = ${JSON.stringify(value)}`)
    }
  }
  for (const file of ['docker-compose.yaml', 'docker-compose.yml', 'compose.yaml']) {
    if (existsSync(join(folder, 'environment', file)))
      refuse(`several containers (environment/${file})`)
  }
  for (const table of ['environment', 'verifier', 'solution'] as const) {
    const [key] =
      Object.entries(settings[table].env).find(([, value]) => /^\$\{.+\}$/.test(value)) ?? []
    if (key) refuse(`a variable of the host (${table}.env.${key})`)
  }
  return settings
}
