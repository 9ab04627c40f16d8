import type { BuiltinSettings } from '../../arm/agents.ts'
import { connect } from '../../model/connect.ts'
import type { Model } from '../../model/model.ts'
import { pricer } from '../../model/price.ts'
import { keysOf, routeOf } from '../../model/route.ts'
import { scriptedModel } from '../../model/scripted.ts'
import type { PreparedAgent } from '../agent.ts'
import { cannotPrice } from '../pricing.ts'
import { ModelCalls } from './calls.ts'
import { runLoop } from './loop.ts'
import { TOOL_SPECS } from './tools.ts'

const SYSTEM = `You are a coding agent. Your working directory is the workspace that holds the project's files. Use the tools to look at them, change them and check your work. Nobody can answer questions, so decide for yourself. When you have finished, reply without calling a tool.`

export async function builtinAgent(
  settings: BuiltinSettings,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<PreparedAgent> {
  const { model: choice, system = SYSTEM, maxOutputTokens, commandTimeMs } = settings
  const scripted = typeof choice !== 'string'
  const name = scripted ? 'scripted model' : choice
  const model: Model = scripted
    ? scriptedModel(root, choice.path)
    : await connect({ ...settings, model: choice }, env)
  await model.check()
  const price = await pricer(name, settings.price)
  const route = scripted ? undefined : routeOf({ ...settings, model: choice }, env)
  const loop = { system, maxOutputTokens, commandTimeMs }

  return {
    label: `builtin ${name}`,
    identity: { kind: 'builtin', model: model.identity, tools: TOOL_SPECS, ...loop },
    scripted,
    notes: model.unsent.map((setting) => `${name} does not accept ${setting}, so it is not sent.`),
    needs: route && { model: { route, inside: false } },
    secrets: route && keysOf(route),
    cannotMeter: (limit) => cannotPrice(limit, { name, price }, 'builtin'),
    open: async () => ({
      run: (context) => runLoop(new ModelCalls(model, price, context), loop, context),
    }),
  }
}
