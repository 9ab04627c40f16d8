import { messageOf } from '../../../base/errors.ts'
import { packageFile } from '../../../base/files/package.ts'
import { hashData } from '../../../base/hash.ts'
import { quote } from '../../../base/shell.ts'
import type { BackendContext } from '../backend.ts'
import type { Driver } from './driver.ts'
import { keepTools } from './keep-tools.ts'
import type { Onboarding } from './onboarding.ts'
import { Remote } from './remote.ts'
import { type Lease, NemoclawSandbox } from './sandbox.ts'
import { CLEAR, PROCESSES } from './scripts.ts'

const SURVEY_BYTES = 256 * 2 ** 20

interface Onboarded extends Pick<Lease, 'remote' | 'processes'> {
  /** Stands for the settings that it was onboarded with. */
  key: string
  /** Its files as onboarding left them, where it may be reused. */
  survey: string | undefined
}

// A second sandbox can switch the first one's model or leave it unhealthy, so one is kept at most.
const spares = new WeakMap<Driver, Onboarded>()

/** Hands out sandboxes: a new one, or with `reuse` the last one, if its wipe can be proven. */
export async function lease(
  driver: Driver,
  onboarding: Onboarding,
  reuse: boolean,
  { onWork }: BackendContext,
): Promise<Lease> {
  const key = hashData([onboarding.env, reuse])
  const leaseOf = (onboarded: Onboarded, reused: boolean): Lease => ({
    ...onboarded,
    reused,
    async giveBack(sound) {
      if (sound && onboarded.survey && !spares.has(driver)) spares.set(driver, onboarded)
      else await driver.destroy(onboarded.remote.name)
    },
  })

  const spare = spares.get(driver)
  if (spare?.key === key) {
    const left = await wipe(spare).catch((error) => [messageOf(error)])
    if (left.length === 0 && spares.delete(driver)) return leaseOf(spare, true)
    onWork(`not reusing the NemoClaw sandbox, since ${left.join(', and ')}`)
  }
  await dropSpare(driver)

  const remote = new Remote(driver, await driver.onboard(onboarding))
  try {
    await keepTools(remote)
    const processes = (await remote.must('list its processes', PROCESSES, [])).trim()
    const survey = reuse ? await runWipeScript({ remote, processes }, '') : undefined
    return leaseOf({ remote, processes, key, survey }, false)
  } catch (error) {
    await driver.destroy(remote.name)
    throw error
  }
}

export async function dropSpare(driver: Driver): Promise<void> {
  const spare = spares.get(driver)
  spares.delete(driver)
  if (spare) await driver.destroy(spare.remote.name)
}

/** Gives what is left of the last trial. */
async function wipe(spare: Onboarded): Promise<string[]> {
  return JSON.parse(await runWipeScript(spare, String(spare.survey))) as string[]
}

// The script comes from the host each time, since the agent could have changed a copy.
async function runWipeScript(place: Pick<Lease, 'remote' | 'processes'>, stdin: string) {
  await place.remote.must('empty the workspace', CLEAR, [])
  const script = quote(packageFile('runners/nemoclaw-wipe.mjs').toString())
  const run = `cd / && node --no-warnings --input-type=module -e ${script}`
  const sandbox = new NemoclawSandbox({ ...place, reused: false, giveBack: async () => {} })
  const exit = await sandbox.exec(
    { run, stdin, maxBytes: SURVEY_BYTES },
    AbortSignal.timeout(300_000),
  )
  if (exit.code === 0) return exit.stdout
  const cause = /^\w*Error\b.*/m.exec(exit.stderr)?.[0] ?? exit.stderr.trim().slice(-500)
  throw new Error(`its files could not be surveyed: ${cause}`)
}
