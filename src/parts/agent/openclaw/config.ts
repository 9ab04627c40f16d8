import type { Access } from '../../gateway/gateway.ts'
import { usesResponses } from '../../provider/adapters/openai-api.ts'
import type { ProviderId } from '../../provider/registry.ts'
import type { Launch } from '../cli/cli.ts'

/** An `openclaw.json` whose only model is the one behind our gateway. */
export function configFor(
  { model, sandbox, sandboxes, effort, loading }: Launch,
  { url, key }: Access,
): string {
  const { provider, name, official } = model
  const apis: Partial<Record<ProviderId, [api: string, path: string]>> = {
    anthropic: ['anthropic-messages', ''],
    openai: [usesResponses(name, official) ? 'openai-responses' : 'openai-completions', '/v1'],
    ollama: ['ollama', ''],
    gemini: ['google-generative-ai', '/v1beta'],
  }
  const [api, path] = apis[provider] ?? []
  // At Anthropic's own address, which it can't see from here, OpenClaw would ask for this itself.
  const params = provider === 'anthropic' && official ? { cacheRetention: 'short' } : {}
  // Older versions fetch no catalog, and refuse a setting that they don't know.
  const fetchesCatalog = !/^2026\.[1-8]\./.test(sandboxes.program?.version ?? '')
  // It takes a model that it doesn't know for one that can't think.
  const compat = { supportsReasoningEffort: true, supportedReasoningEfforts: [effort] }
  const thinking = effort && effort !== 'off' && { reasoning: true, compat }
  const servers = Object.entries(loading.servers).map(([name, { type, ...server }]) => [
    name,
    'url' in server ? { ...server, transport: type === 'sse' ? type : 'streamable-http' } : server,
  ])
  const primary = `trials/${name}`
  return JSON.stringify({
    models: {
      mode: 'replace',
      ...(fetchesCatalog && { catalogRefresh: { enabled: false } }),
      providers: {
        trials: {
          baseUrl: url + path,
          apiKey: key,
          api,
          models: [{ id: name, name, ...thinking }],
        },
      },
    },
    agents: {
      defaults: {
        model: { primary },
        models: { [primary]: { params } },
        workspace: sandbox.workspace,
        // Otherwise it adds a repository and five files of its own to the workspace.
        skipBootstrap: true,
      },
    },
    ...(servers.length > 0 && { mcp: { servers: Object.fromEntries(servers) } }),
    update: { checkOnStart: false },
  })
}
