import type { ProviderDescriptor } from './descriptor.ts'
import { anthropicProvider } from './descriptors/anthropic.ts'
import { geminiProvider } from './descriptors/gemini.ts'
import { ollamaProvider } from './descriptors/ollama.ts'
import { openaiProvider } from './descriptors/openai.ts'

/** Every provider of models. An SDK loads only when a model of its provider is called. */
export const PROVIDERS = [anthropicProvider, openaiProvider, ollamaProvider, geminiProvider]

export type ProviderId = (typeof PROVIDERS)[number]['kind']

export const providerDescriptor = (kind: ProviderId) =>
  PROVIDERS.find((one) => one.kind === kind) as ProviderDescriptor<ProviderId>

/** The provider that `provider/name` starts with, if there is such a one. */
export const providerOfModel = (model: string) =>
  PROVIDERS.find(({ kind }) => model.startsWith(`${kind}/`))
