import { SetupError, StartError } from '../../../base/errors.ts'
import { Mounts } from '../../../base/files/mounts.ts'
import { resolveUserPath } from '../../../base/files/paths.ts'
import { keysIn } from '../../../base/input/secrets.ts'
import { listChoices } from '../../../base/words.ts'
import { type Access, behindGateway, gatewayModel } from '../../gateway/gateway.ts'
import { isPaid } from '../../provider/choose.ts'
import type { Pricer } from '../../provider/price.ts'
import type { ProviderId } from '../../provider/registry.ts'
import { keysOf, type Route } from '../../provider/route.ts'
import type { Program } from '../../sandbox/backend.ts'
import type { OpenAgent, PreparedAgent, TrialSandbox } from '../agent.ts'
import { type ExtensionPlaces, readExtensions } from '../extensions/extensions.ts'
import { Loading } from '../extensions/loading.ts'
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
  effort: string | undefined
  loading: Loading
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
  /** The program's names for how hard its model thinks. */
  efforts: string[]
  /** Whether a request to the model asks for that effort. Default: it has the name as it is. */
  sendsEffort?(body: string, effort: string): boolean
  places: ExtensionPlaces
  /** Behind the gateway, only its reports of `toolCalls` and `invocations` are kept. */
  open(launch: Launch): Promise<OpenAgent>
}

export async function cliAgent(
  cli: Cli,
  settings: CliSettings,
  root: string,
  hostEnv: NodeJS.ProcessEnv,
): Promise<PreparedAgent> {
  const { kind, args, env, version, effort } = settings
  const [provider = ''] = settings.model.split('/')
  if (!cli.providers.some((own) => own === provider)) {
    throw new SetupError(
      `${kind}() needs a model that starts with ${cli.providers.map((id) => `${id}/`).join(' or ')}. For another service that speaks one of these APIs, add its baseUrl.`,
    )
  }
  const flag = cli.reserved.find((own) => args.some((arg) => arg.split('=')[0] === own))
  if (flag) throw new SetupError(`${kind}() decides ${flag} itself. Remove it from args.`)
  if (effort && !cli.efforts.includes(effort))
    throw new SetupError(`${kind}() has no effort "${effort}". Use ${listChoices(cli.efforts)}.`)
  const mounts = await Mounts.read(root, settings.mount ?? [])
  const extensions = await readExtensions(cli.places, settings, root, mounts.paths)
  const model = await gatewayModel(settings, hostEnv)
  const { route } = model
  const [path, node] = [settings.path, settings.node].map(
    (given) => given && resolveUserPath(root, given),
  )
  const program = { ...cli.program, path, node, version }

  /** A program drops or lowers an effort that it thinks the model lacks, and says nothing. */
  function faultOfRequest(body: string): StartError | undefined {
    if (!effort || (cli.sendsEffort?.(body, effort) ?? body.includes(`"effort":"${effort}"`)))
      return
    return new StartError(
      `${kind}() does not pass effort "${effort}" on to ${settings.model}, so it would change nothing. Choose another effort or model.`,
    )
  }

  return {
    label: `${kind} ${settings.model}`,
    identity: {
      kind,
      revision: cli.revision,
      args,
      env,
      model: model.identity,
      // Undefined where unused, which leaves them out of the fingerprint.
      effort,
      mcp: extensions.identity && mounts.withoutPaths(extensions.identity),
      mount: settings.mount?.length ? mounts.hashes : undefined,
    },
    scripted: false,
    paid: isPaid(settings),
    notes: [...model.notes, ...extensions.notes],
    needs: { program, model: { route, inside: true }, mounts: mounts.paths },
    needsOwnSettings: extensions.isUsed,
    secrets: [...keysOf(route), ...keysIn(env), ...extensions.secrets],
    cannotMeter: (limit) => cannotPrice(limit, model, kind),
    usesFor: extensions.usesFor,
    filesFor(_, armFiles) {
      extensions.requireRead(armFiles)
      return { support: extensions.support }
    },
    async open(place) {
      await mounts.confirm()
      const loading = await Loading.begin(extensions, place, env)
      const { program: found, routesModels } = place.sandboxes
      const argv = found?.argv ?? [program.name]
      const launch = {
        ...place,
        argv,
        args,
        env,
        model: route,
        price: model.price,
        effort,
        loading,
      }
      const open = async (access?: Access) =>
        loading.watch({ ...(await cli.open({ ...launch, access })), faultOfRequest })
      return routesModels ? open() : behindGateway(model, place, true, open)
    },
  }
}
