import { basename } from 'node:path'
import { messageOf, SetupError } from '../../../base/errors.ts'
import { loadModule } from '../../../base/module/load.ts'
import type { Backend, BackendContext, Needs } from '../backend.ts'
import { probe } from '../probe.ts'
import { withProgram } from '../program/version.ts'
import type { SandboxProvider } from '../sandbox.ts'
import { SandboxError } from '../sandbox.ts'
import type { SandboxModuleSetting } from '../schema.ts'
import { withTools } from '../tools/provide.ts'
import type { Machine, SandboxModule } from './module.ts'
import { MachineSandbox } from './sandbox.ts'

/** Loads the module and sees that one sandbox of it works. A `SetupError` from here is a clause. */
export async function startModuleBackend(
  { module: path, options = {} }: SandboxModuleSetting,
  context: BackendContext,
): Promise<Backend> {
  const { hash, value } = await loadModule(context.root, path)
  const module = value as SandboxModule
  if (typeof module?.start !== 'function' || typeof module.isolated !== 'boolean') {
    throw new SetupError(
      'its default export must be an object with a start() method, and isolated: true or false.',
    )
  }
  const name = basename(path)
  const provider: SandboxProvider = {
    name,
    isolated: module.isolated,
    cannotMount: true,
    sharesLoopback: !module.isolated,
    identity: { name: 'module', module: hash, options },
    python: `the machine that ${name} starts`,
    async create(contents, signal = context.signal) {
      const [mount] = contents.mounts ?? []
      if (mount) throw new SetupError(`${name} can't show ${mount} of the host. ${ELSEWHERE}`)
      let machine: Machine
      try {
        machine = await module.start({ options, network: Boolean(contents.network), signal })
      } catch (error) {
        throw new SandboxError(`start() of ${name} threw: ${messageOf(error)}`)
      }
      if (typeof machine?.spawn === 'function') return MachineSandbox.open(machine, contents)
      throw new SetupError(`start() of ${name} must give an object with a spawn(line) method.`)
    },
  }
  await probe(provider, 'true', context.signal).catch((error) => {
    throw new SetupError(`no command runs in it. ${messageOf(error)}`)
  })
  return { name, provide: (needs) => provide(provider, needs, context) }
}

const ELSEWHERE = 'Install what is needed in its machine, or use the local or docker sandbox.'

async function provide(
  plain: SandboxProvider,
  { image, mounts = [], tools = [], program }: Needs,
  context: BackendContext,
): Promise<SandboxProvider> {
  const lent = mounts[0] ?? program?.path ?? program?.node
  if (lent) throw new SetupError(`It can't show ${lent} of the host. ${ELSEWHERE}`)
  const notes = image ? [`${plain.name} starts its own machine, not the task's image.`] : []
  const machine = `the machine that ${plain.name} starts`
  const provider = await withTools({ ...plain, notes }, tools, context, machine)
  if (!program) return provider
  const advice = `Install ${program.package} in ${machine}.`
  return withProgram(provider, program, [program.name], advice, context.signal)
}
