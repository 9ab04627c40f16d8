import { chooseModel, isPaid } from '../../provider/choose.ts'
import { keysOf } from '../../provider/route.ts'
import type { PreparedAgent } from '../agent.ts'
import { declaredIn } from '../extensions/declared.ts'
import { cannotPrice } from '../pricing.ts'
import { ModelCalls } from './calls.ts'
import { runLoop } from './loop.ts'
import type { BuiltinSettings } from './schema.ts'
import { toolboxOf } from './toolbox.ts'

const SYSTEM = `You are a coding agent. Your working directory is the workspace that holds the project's files. Use the tools to look at them, change them and check your work. Nobody can answer questions, so decide for yourself. When you have finished, reply without calling a tool.`

export async function builtinAgent(
  settings: BuiltinSettings,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<PreparedAgent> {
  const { system = SYSTEM, maxOutputTokens, commandTimeMs } = settings
  const { name, model, price, route, notes } = await chooseModel(settings, root, env)
  await model.check()
  const tools = await toolboxOf(settings.tools, root)
  const loop = { system, maxOutputTokens, commandTimeMs }

  return {
    label: `builtin ${name}`,
    identity: {
      kind: 'builtin',
      model: model.identity,
      tools: [tools.specs, tools.identity],
      ...loop,
    },
    scripted: !route,
    paid: isPaid(settings),
    notes,
    needs: route && { model: { route, inside: false } },
    secrets: route && keysOf(route),
    cannotMeter: (limit) => cannotPrice(limit, { name, price }, 'builtin'),
    unreadAmong: (files) => [
      ...new Set(
        Object.values(declaredIn(files))
          .flat()
          .map(({ file }) => file),
      ),
    ],
    open: async () => ({
      run: (context) => runLoop(new ModelCalls(model, price, context), { ...loop, tools }, context),
    }),
  }
}
