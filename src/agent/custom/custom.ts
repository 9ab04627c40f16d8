import { existsSync, realpathSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { SetupError } from '../../errors.ts'
import { isFolder } from '../../files/paths.ts'
import type { PreparedAgent } from '../agent.ts'
import { hashModule } from './imports.ts'
import { startModule } from './process.ts'

export async function customAgent(
  path: string,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<PreparedAgent> {
  const given = resolve(root, path)
  if (!existsSync(given) || isFolder(given)) {
    throw new SetupError(`there is no such file. Give its path from the project root, ${root}.`)
  }
  const file = realpathSync(given)
  const hash = await hashModule(file)
  const { meters, close } = await startModule(file, root, env)
  await close()

  return {
    label: `custom ${basename(path)}`,
    identity: { kind: 'custom', module: hash },
    scripted: false,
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
