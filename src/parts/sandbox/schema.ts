import { z } from 'zod'
import { strict } from '../../base/input/check.ts'
import { suggest } from '../../base/input/suggest.ts'
import { text } from '../../base/input/values.ts'
import type { SandboxName } from './registry.ts'
import { SANDBOX_NAMES } from './registry.ts'

const nameSchema = z.enum(SANDBOX_NAMES)

function hintFor(input: unknown): string {
  if (input === 'podman') return 'Use "docker", which runs on Podman too.'
  if (/[./]/.test(String(input))) return 'For a sandbox of your own, give { module: its path }.'
  return suggest(String(input), SANDBOX_NAMES)
}

const moduleSchema = strict(
  { module: text, options: z.record(z.string(), z.json()).optional() },
  { path: 'Did you mean "module"?' },
)

export const sandboxSchema = z.union([nameSchema, moduleSchema], {
  error: ({ input }) => hintFor(input),
})

/** A sandbox of the user's own. */
export interface SandboxModuleSetting {
  /** The path from the project root of a module whose default export is a `SandboxModule`. */
  module: string
  /** Plain data for its `start`. It is stored and exported, so keep keys in variables. */
  options?: Record<string, unknown>
}

export type SandboxSetting = SandboxName | SandboxModuleSetting
