import { dirname, join } from 'node:path'
import { SetupError } from '../../base/errors.ts'
import { Mounts } from '../../base/files/mounts.ts'
import { isFolder } from '../../base/files/paths.ts'
import { keysIn, secretValues } from '../../base/input/secrets.ts'
import { quote } from '../../base/shell.ts'
import type { Access } from '../gateway/gateway.ts'
import { keysOf } from '../provider/route.ts'
import type { OpenAgent, PreparedAgent } from './agent.ts'
import { exitOf } from './exit.ts'
import { cannotPrice } from './pricing.ts'
import type { CommandSettings } from './schema.ts'

// Its HTTP client is slow to load.
const gateway = () => import('../gateway/gateway.ts')

export async function commandAgent(
  settings: CommandSettings,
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

  const open = async (access?: Access): Promise<OpenAgent> => ({
    async run({ prompt, number, sandbox, record }) {
      const { code, stdout, stderr, truncated } = await sandbox.exec({
        run: prefix + line,
        stdin: prompt,
        env: {
          ...env,
          ...secrets,
          ...access?.env,
          ...(model && { TRIAL_MODEL: model.route.name }),
          ...(firstMount && { TRIAL_MOUNT: firstMount }),
          TRIAL_NUMBER: String(number),
        },
      })
      record({ type: 'command', run: line, code, stdout, stderr, truncated })
      if (code === 0) return { reply: stdout }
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
    notes: model?.notes ?? [],
    needs: { mounts: mounts.paths, model: model && { route: model.route, inside: true } },
    secrets: [...Object.values(secrets), ...keysIn(env), ...(model ? keysOf(model.route) : [])],
    cannotMeter: (limit) =>
      model
        ? cannotPrice(limit, model, 'command')
        : "a command's use of a model can't be seen. Give command() a model, or remove the limit.",
    async open(place) {
      await mounts.confirm()
      return model ? (await gateway()).behindGateway(model, place, false, open) : open()
    },
  }
}
