import { SetupError } from '../../base/errors.ts'
import type { ModelSettings } from '../../data/model.ts'
import type { Model } from './model.ts'
import { providerDescriptor } from './registry.ts'
import { routeOf } from './route.ts'

/**
 * Resolves `provider/name` to a model, reading keys and addresses from `env` alone. Makes no
 * request. A `SetupError` from here or from `check()` continues "Arm x uses provider/name, but ".
 */
export async function connect(settings: ModelSettings, env: NodeJS.ProcessEnv): Promise<Model> {
  const route = routeOf(settings, env)
  const { provider, name, endpoint, official, key } = route
  const { capabilities, load } = providerDescriptor(provider)
  if (settings.contextTokens !== undefined && !capabilities.setsContext) {
    throw new SetupError('only Ollama lets a request set contextTokens. Remove the option.')
  }
  const [adapter, { assemble }] = await Promise.all([load(), import('./assemble.ts')])
  return assemble(adapter({ name, url: endpoint.url, official, key }), route, settings)
}
