import { explained, SetupError } from '../../../base/errors.ts'
import { type Route, routeWithKey } from '../../provider/route.ts'
import type { Backend, BackendContext, Needs } from '../backend.ts'
import { versionIn } from '../program/version.ts'
import type { SandboxProvider } from '../sandbox.ts'
import { Driver } from './driver.ts'
import { onboardingFor } from './onboarding.ts'
import type { NemoclawSettings } from './options.ts'
import { checkNemoclaw } from './program.ts'
import { NemoclawSandbox } from './sandbox.ts'
import { dropSpare, lease } from './stock.ts'

const ELSEWHERE = 'Use the local or docker sandbox.'
// The user's other NEMOCLAW_ variables, such as a context size, may change what the agent meets.
const NO_SETTING = /KEY|TOKEN$|SECRET|PASSWORD|URL|PORT$|DIR$|PATH$|TELEMETRY/

export async function startNemoclaw(
  context: BackendContext,
  settings: NemoclawSettings,
): Promise<Backend> {
  const nemoclaw = await checkNemoclaw(context, settings)
  const { reuse } = settings
  const variables = Object.entries(nemoclaw.env).filter(
    ([name]) => name.startsWith('NEMOCLAW_') && !NO_SETTING.test(name),
  )
  let driver: Promise<Driver> | undefined

  async function provide(needs: Needs): Promise<SandboxProvider> {
    refuseUnmet(needs)
    const { program } = needs
    const onboarding = onboardingFor(
      needs.model?.route ?? (await spareRoute(context, settings)),
      needs.timeMs,
    )
    driver ??= Driver.open(nemoclaw, context)
    const open = await driver
    return {
      name: 'nemoclaw',
      isolated: true,
      identity: {
        name: 'nemoclaw',
        version: nemoclaw.version,
        reuse,
        ...Object.fromEntries(variables),
      },
      python: "NemoClaw's image",
      notes: [
        reuse &&
          'NemoClaw sandboxes are wiped and used again. Each trial records whether its own was.',
        needs.image && "NemoClaw runs its own image, not the task's.",
        (program?.path || program?.node) &&
          "NemoClaw runs its own OpenClaw, so the agent's path and node are not used.",
      ].flatMap((note) => note || []),
      program: program && { argv: [program.name], version: null },
      routesModels: true,
      async create(contents, signal = context.signal) {
        const sandbox = new NemoclawSandbox(await lease(open, onboarding, reuse, context))
        try {
          signal.throwIfAborted()
          const advice = 'Update NemoClaw.'
          if (program) {
            sandbox.programVersion = await versionIn(
              sandbox,
              program,
              [program.name],
              advice,
              signal,
            )
          }
          await sandbox.fill(contents)
          return sandbox
        } catch (error) {
          await sandbox.close()
          throw error
        }
      },
    }
  }

  return {
    name: 'nemoclaw',
    provide,
    async close() {
      const open = await driver
      driver = undefined
      if (open) await dropSpare(open).finally(() => open.close())
    },
  }
}

function refuseUnmet({ program, model, mounts = [], tools = [], network }: Needs): void {
  const lent = tools.find((name) => name !== 'git')
  const reason =
    (program && program.name !== 'openclaw' && `Its image has OpenClaw, and no ${program.name}.`) ||
    (mounts.length > 0 && "It can't show a folder of the host, so a command can't have a mount.") ||
    (lent && `It can't show a folder of the host, and the task needs the host's ${lent}.`) ||
    (model?.inside &&
      !program &&
      "Our gateway doesn't reach into it, so a command can't have a model.") ||
    (network && 'It runs under the restricted policy, and the task asks for the network.')
  if (reason) throw new SetupError(`${reason} ${ELSEWHERE}`)
}

function spareRoute({ env }: BackendContext, { model }: NemoclawSettings): Promise<Route> {
  if (!model) {
    throw new SetupError(
      "It onboards only with a model, and this agent has none. Name one: trials({ nemoclaw: { model: 'ollama/qwen3.5:9b' } }).",
    )
  }
  return explained(`nemoclaw.model is ${model}, but `, () => routeWithKey({ model }, env))
}
