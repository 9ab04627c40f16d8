import { setTimeout } from 'node:timers/promises'
import { messageOf, SetupError } from '../../../base/errors.ts'
import { packageFile } from '../../../base/files/package.ts'
import type { Remote } from './remote.ts'
import { NODE } from './scripts.ts'

const RELOADED = /hot reload applied \(.*plugins\.entries\.nemoclaw/
const TRIES = 30

/** Keeps NemoClaw from taking an agent's tools away for the wording of its prompt. */
export async function keepTools(remote: Remote): Promise<void> {
  const script = packageFile('runners/nemoclaw-keep-tools.mjs')
  const printed = await remote
    .must("change OpenClaw's settings", NODE, [], script)
    .catch((error) => {
      throw new SetupError(
        `${messageOf(error)}\nWithout that change it takes an agent's tools away, depending on the prompt's wording. Use the local or docker sandbox.`,
      )
    })
  if (!printed.includes('changed')) return
  // Should the log never tell, a turn that got no tools is still known by its reply.
  for (let tries = 0; tries < TRIES && !RELOADED.test(await remote.logs()); tries++) {
    await setTimeout(1000)
  }
}
