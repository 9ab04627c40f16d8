import type { z } from 'zod'
import type { SandboxCapabilities, SandboxDescriptor } from './descriptor.ts'
import { dockerDescriptor } from './docker/descriptor.ts'
import { hostDescriptor, localDescriptor } from './host-descriptors.ts'
import { nemoclawDescriptor } from './nemoclaw/descriptor.ts'

/** Every kind of sandbox. The code that runs one loads only when an arm needs it. */
const SANDBOXES = [localDescriptor, dockerDescriptor, nemoclawDescriptor, hostDescriptor]

type Registered = (typeof SANDBOXES)[number]

export type SandboxName = 'auto' | Registered['kind']

/** The plugin's options for the sandboxes that have any, by kind. */
export type SandboxOptions = {
  [One in Extract<Registered, { schema: unknown }> as One['kind']]: z.output<One['schema']>
}

export const SANDBOX_DESCRIPTORS: SandboxDescriptor[] = SANDBOXES

export const SANDBOX_NAMES: SandboxName[] = ['auto', ...SANDBOXES.map(({ kind }) => kind)]

export const sandboxDescriptor = (kind: string) =>
  SANDBOX_DESCRIPTORS.find((one) => one.kind === kind)

export const sandboxesThat = (capability: keyof SandboxCapabilities) =>
  SANDBOX_DESCRIPTORS.filter(({ capabilities }) => capabilities[capability]).map(({ kind }) => kind)

export const sandboxOptionsShape = Object.fromEntries(
  SANDBOX_DESCRIPTORS.flatMap(({ kind, schema }) => (schema ? [[kind, schema.prefault({})]] : [])),
)

/** Picks them from the plugin's options, once `sandboxOptionsShape` has checked those. */
export const sandboxOptionsIn = (options: Record<string, unknown>) =>
  Object.fromEntries(
    Object.keys(sandboxOptionsShape).map((kind) => [kind, options[kind]]),
  ) as SandboxOptions
