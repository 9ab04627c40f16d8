import { SetupError } from '../../base/errors.ts'
import { explainMissing } from '../../base/optional.ts'
import type { ModelSettings } from '../../data/model.ts'
import type { Adapter, Target } from './adapter.ts'
import type { Model } from './model.ts'
import { type ProviderId, routeOf } from './route.ts'

const ADAPTERS: Record<ProviderId, () => Promise<{ adapter(target: Target): Adapter }>> = {
  anthropic: () => import('./adapters/anthropic.ts'),
  openai: () => import('./adapters/openai.ts'),
  ollama: () => import('./adapters/ollama.ts'),
  gemini: () => import('./adapters/gemini.ts').catch(explainMissing('', '@google/genai')),
}

/**
 * Resolves `provider/name` to a model, reading keys and addresses from `env` alone. Makes no
 * request. A `SetupError` from here or from `check()` continues "Arm x uses provider/name, but ".
 */
export async function connect(settings: ModelSettings, env: NodeJS.ProcessEnv): Promise<Model> {
  const route = routeOf(settings, env)
  const { provider, name, endpoint, official, key } = route
  if (settings.contextTokens !== undefined && provider !== 'ollama') {
    throw new SetupError('only Ollama lets a request set contextTokens. Remove the option.')
  }
  const [{ adapter }, { assemble }] = await Promise.all([
    ADAPTERS[provider](),
    import('./assemble.ts'),
  ])
  return assemble(adapter({ name, url: endpoint.url, official, key }), route, settings)
}
