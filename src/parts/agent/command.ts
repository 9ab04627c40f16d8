import { dirname, join } from 'node:path'
import { z } from 'zod'
import { SetupError } from '../../base/errors.ts'
import { Mounts } from '../../base/files/mounts.ts'
import { isFolder } from '../../base/files/paths.ts'
import { strict } from '../../base/input/check.ts'
import { envSchema, keysIn, secretsSchema, secretValues } from '../../base/input/secrets.ts'
import { pathList, text } from '../../base/input/values.ts'
import { quote } from '../../base/shell.ts'
import type { Access } from '../gateway/gateway.ts'
import { isPaid } from '../provider/choose.ts'
import { keysOf } from '../provider/route.ts'
import { endpointOptions, gatewayModelName } from '../provider/schema.ts'
import type { AgentContext, OpenAgent, PreparedAgent } from './agent.ts'
import { CLI_ONLY } from './cli/schema.ts'
import type { AgentDescriptor } from './descriptor.ts'
import { exitOf } from './exit.ts'
import type { MissingProgram } from './missing-programs.ts'
import { missingProgramError, probeFor, readProbe } from './missing-programs.ts'
import { cannotPrice } from './pricing.ts'

// Its HTTP client is slow to load.
const gateway = () => import('../gateway/gateway.ts')

const schema = strict(
  {
    kind: z.literal('command'),
    run: text,
    mount: pathList('a file or folder').default([]),
    env: envSchema,
    secrets: secretsSchema,
    model: gatewayModelName.optional(),
    ...endpointOptions,
  },
  CLI_ONLY,
).superRefine(({ model, baseUrl, price }, context) => {
  const path = [baseUrl ? 'baseUrl' : 'price']
  const message = 'It belongs to a model. Give the command one, or remove it.'
  if (!model && (baseUrl || price)) context.addIssue({ code: 'custom', path, input: '…', message })
})

export const commandDescriptor = {
  kind: 'command',
  usage: 'command({ run })',
  schema,
  capabilities: { byName: false, takesModel: true },
  title: () => 'command()',
  files: ({ mount }) => ({ mounts: mount }),
  load: commandAgent,
} satisfies AgentDescriptor<typeof schema>

async function commandAgent(
  settings: z.output<typeof schema>,
  root: string,
  hostEnv: NodeJS.ProcessEnv,
): Promise<PreparedAgent> {
  const { run: line, env, model: name, secrets: secretNames } = settings
  const secrets = secretValues(secretNames, hostEnv)
  const mounts = await Mounts.read(root, settings.mount)
  const model = name
    ? await (await gateway()).gatewayModel({ ...settings, model: name }, hostEnv)
    : undefined
  const { keyVariable = '' } = model?.route ?? {}
  if (keyVariable in secrets || keyVariable in env) {
    throw new SetupError(
      `with a model, the gateway sets ${keyVariable} itself and adds the real key. Remove it from ${keyVariable in env ? 'env' : 'secrets'}.`,
    )
  }
  const [firstMount] = mounts.paths
  const bins = mounts.paths.flatMap((path) =>
    isFolder(path) ? [path, join(path, 'bin')] : dirname(path),
  )
  const prefix = bins.length > 0 ? `PATH=${quote(bins.join(':'))}:$PATH; ` : ''

  const variables = {
    ...env,
    ...(model && { TRIAL_MODEL: model.route.name }),
    ...(firstMount && { TRIAL_MOUNT: firstMount }),
  }
  const probe = probeFor(line)
  async function missingIn(sandbox: AgentContext['sandbox'], number: number) {
    if (!probe) return []
    const own = { ...variables, TRIAL_NUMBER: String(number) }
    return readProbe((await sandbox.exec({ run: prefix + probe, env: own })).stdout)
  }

  const open = async (missing: MissingProgram[], access?: Access): Promise<OpenAgent> => ({
    async run({ prompt, number, sandbox, record }) {
      const { code, stdout, stderr, truncated } = await sandbox.exec({
        run: prefix + line,
        stdin: prompt,
        env: {
          ...variables,
          ...secrets,
          ...access?.env,
          TRIAL_NUMBER: String(number),
        },
      })
      record({ type: 'command', run: line, code, stdout, stderr, truncated })
      if (code === 0) return { reply: stdout }
      if ((code === 126 || code === 127) && missing.length > 0) {
        const still = (await missingIn(sandbox, number)).find((one) =>
          missing.some(({ name }) => name === one.name),
        )
        if (still) throw missingProgramError(still)
      }
      return {
        reply: stdout,
        termination: 'agent_error',
        detail: exitOf('The command', code, stderr),
      }
    },
  })

  return {
    label: name ? `command ${name}` : 'command',
    identity: {
      kind: 'command',
      run: mounts.withoutPaths(line),
      // Undefined where unused, which leaves them out of the fingerprint.
      mount: firstMount && mounts.hashes,
      env: Object.keys(env).length > 0 ? mounts.withoutPaths(env) : undefined,
      secrets: secretNames.length > 0 ? secretNames.toSorted() : undefined,
      model: model?.identity,
    },
    scripted: false,
    // With a secret and no model of ours, it may call one by itself.
    paid: name ? isPaid(settings) : secretNames.length > 0,
    usesHostPrograms: true,
    notes: model?.notes ?? [],
    needs: { mounts: mounts.paths, model: model && { route: model.route, inside: true } },
    secrets: [...Object.values(secrets), ...keysIn(env), ...(model ? keysOf(model.route) : [])],
    cannotMeter: (limit) =>
      model
        ? cannotPrice(limit, model, 'command')
        : "a command's use of a model can't be seen. Give command() a model, or remove the limit.",
    async open(place) {
      await mounts.confirm()
      const missing = await missingIn(place.sandbox, place.number)
      const certain = missing.find(({ certain }) => certain)
      if (certain) throw missingProgramError(certain)
      if (!model) return open(missing)
      return (await gateway()).behindGateway(model, place, false, (access) => open(missing, access))
    },
  }
}
