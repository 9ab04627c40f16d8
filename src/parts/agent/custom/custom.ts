import { basename } from 'node:path'
import { SetupError } from '../../../base/errors.ts'
import { hashModule } from '../../../base/module/imports.ts'
import { findModule } from '../../../base/module/load.ts'
import type { PreparedAgent } from '../agent.ts'
import { startModule } from './process.ts'

export async function customAgent(
  path: string,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<PreparedAgent> {
  const { file, hash } = await findModule(root, path)
  const { meters, close } = await startModule(file, root, env)
  await close()

  return {
    label: `custom ${basename(path)}`,
    identity: { kind: 'custom', module: hash },
    scripted: false,
    // We can't see into the module, so it is taken to cost money.
    paid: true,
    commandsAreCalls: true,
    notes: [],
    cannotMeter: (limit) =>
      meters.includes(limit)
        ? undefined
        : `${path} does not list "${limit}" in its meters. Report those totals and list it.`,
    async open() {
      // The process reads the files anew, and its trial would be stored under the old fingerprint.
      if ((await hashModule(file).catch(() => null)) !== hash) {
        throw new SetupError(`${path}, or a file that it imports, changed during the run.`)
      }
      return startModule(file, root, env)
    },
  }
}
