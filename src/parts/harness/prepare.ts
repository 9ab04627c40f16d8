import { z } from 'zod'
import { explained, messageOf, SetupError } from '../../base/errors.ts'
import { check, strict } from '../../base/input/check.ts'
import { workspacePath } from '../../data/checks.ts'
import { featureListHarness } from './feature-list.ts'
import type { Harness, PreparedHarness } from './harness.ts'
import type { HarnessSettings } from './schema.ts'

const briefingSchema = strict({
  prompt: z.string().min(1).optional(),
  files: z.record(workspacePath, z.string()).optional(),
})
const findingsSchema = z.array(strict({ kind: z.string().min(1), message: z.string() }))

export async function prepareHarness(settings: HarnessSettings, root: string) {
  if (settings.kind === 'featureList') return featureListHarness(settings)
  return explained(`its harness is ${settings.path}, but `, () => ownHarness(settings.path, root))
}

async function ownHarness(path: string, root: string): Promise<PreparedHarness> {
  const { loadModule } = await import('../../base/module/load.ts')
  const { hash, value } = await loadModule(root, path)
  const harness = value as Harness
  if (typeof harness?.prepare !== 'function') {
    throw new SetupError('its default export must be an object with a prepare(trial) method.')
  }

  async function checked<T>(method: string, schema: z.ZodType<T>, call: () => unknown) {
    let result: unknown
    try {
      result = await call()
    } catch (error) {
      throw new SetupError(`${method} of ${path} threw: ${messageOf(error)}`)
    }
    return check(schema, result, () => `The result of ${method} of ${path}`, 'key')
  }
  return {
    identity: { prepare: hash, audit: hash },
    prepare: (trial) => checked('prepare()', briefingSchema, () => harness.prepare(trial)),
    audit:
      harness.audit &&
      ((trial) => checked('audit()', findingsSchema, () => harness.audit?.(trial))),
  }
}
