import { SetupError } from '../../../base/errors.ts'
import { resolveUserPath } from '../../../base/files/paths.ts'
import { keysIn } from '../../../base/input/secrets.ts'
import { type Access, behindGateway, gatewayModel } from '../../gateway/gateway.ts'
import { isPaid } from '../../provider/choose.ts'
import type { Pricer } from '../../provider/price.ts'
import type { ProviderId } from '../../provider/registry.ts'
import { keysOf, type Route } from '../../provider/route.ts'
import type { Program } from '../../sandbox/backend.ts'
import type { OpenAgent, PreparedAgent, TrialSandbox } from '../agent.ts'
import { cannotPrice } from '../pricing.ts'
import type { CliSettings } from './schema.ts'

/** All that a CLI is given to set itself up for one trial. */
export interface Launch extends TrialSandbox {
  /** Starts the program. */
  argv: string[]
  /** The user's further arguments and variables. */
  args: string[]
  env: Record<string, string>
  model: Pick<Route, 'provider' | 'name' | 'official'>
  /** For an agent that has to work out its own cost, there being no gateway. */
  price: Pricer | null
  /** How the program reaches the gateway. Absent where the sandbox routes models itself. */
  access: Access | undefined
}

/** How to drive one coding agent's command-line program, and to read what it says. */
export interface Cli {
  program: Pick<Program, 'name' | 'package' | 'testedVersion'>
  /** The providers whose API the program can speak. */
  providers: ProviderId[]
  /** Raise it when a change to its flags or settings could change what the agent does. */
  revision: number
  /** Flags that would undo our settings, or hide its output from us. */
  reserved: string[]
  /** Behind the gateway, only its reports of `toolCalls` and `invocations` are kept. */
  open(launch: Launch): Promise<OpenAgent>
}

export async function cliAgent(
  cli: Cli,
  settings: CliSettings,
  root: string,
  hostEnv: NodeJS.ProcessEnv,
): Promise<PreparedAgent> {
  const { kind, args, env, version } = settings
  const [provider = ''] = settings.model.split('/')
  if (!cli.providers.some((own) => own === provider)) {
    throw new SetupError(
      `${kind}() needs a model that starts with ${cli.providers.map((id) => `${id}/`).join(' or ')}. For another service that speaks one of these APIs, add its baseUrl.`,
    )
  }
  const flag = cli.reserved.find((own) => args.some((arg) => arg.split('=')[0] === own))
  if (flag) throw new SetupError(`${kind}() decides ${flag} itself. Remove it from args.`)
  const model = await gatewayModel(settings, hostEnv)
  const { route } = model
  const [path, node] = [settings.path, settings.node].map(
    (given) => given && resolveUserPath(root, given),
  )
  const program = { ...cli.program, path, node, version }

  return {
    label: `${kind} ${settings.model}`,
    identity: { kind, revision: cli.revision, args, env, model: model.identity },
    scripted: false,
    paid: isPaid(settings),
    notes: model.notes,
    needs: { program, model: { route, inside: true } },
    secrets: [...keysOf(route), ...keysIn(env)],
    cannotMeter: (limit) => cannotPrice(limit, model, kind),
    async open(place) {
      const { program: found, routesModels } = place.sandboxes
      const argv = found?.argv ?? [program.name]
      const launch = { ...place, argv, args, env, model: route, price: model.price }
      const open = (access?: Access) => cli.open({ ...launch, access })
      return routesModels ? open() : behindGateway(model, place, true, open)
    },
  }
}
