// Finds the skills, MCP servers and hooks that a workspace's files set up, for any agent.

import { type Tree, textAt } from '../../../base/files/tree.ts'
import { parseJson } from '../../../base/lines.ts'
import type { McpServer } from '../../../data/extensions.ts'
import { parseToml } from '../../grader/project/toml.ts'

// The last two forms are slips: no agent loads them.
const SKILL =
  /^\.(?:claude|agents|codex|openclaw)\/skills\/(?:([^/.][^/]*)\/skill\.md|(?!readme)([^/]+)\.md)$/i
const SETTINGS_FILES = [
  '.mcp.json',
  '.claude/settings.json',
  '.claude/settings.local.json',
  '.codex/config.toml',
  '.codex/hooks.json',
]

export interface DeclaredExtensions {
  skills: { file: string; name: string }[]
  servers: { file: string; name: string; server: McpServer }[]
  hooks: { file: string; command: string }[]
  /** Files of settings that can't be parsed. */
  broken: { file: string }[]
}

export function declaredIn(files: Tree): DeclaredExtensions {
  const settings = SETTINGS_FILES.flatMap((file) => {
    const text = textAt(files, file)?.trim()
    if (!text) return []
    return { file, data: file.endsWith('.toml') ? parseToml(text) : parseJson(text) }
  })
  return {
    skills: [...files].flatMap(([path, { type }]) => {
      // A skill's folder is often a link to another agent's.
      const file = type === 'link' && !/\.md$/i.test(path) ? `${path}/SKILL.md` : path
      const [, folder, loose] = SKILL.exec(file) ?? []
      const name = folder ?? loose
      return name && type !== 'absent' ? { file, name } : []
    }),
    servers: settings.flatMap(({ file, data }) =>
      Object.entries<McpServer>(Object(Object(data).mcpServers ?? Object(data).mcp_servers))
        .filter(([, server]) => Object(server).enabled !== false)
        .map(([name, server]) => ({ file, name, server: Object(server) })),
    ),
    hooks: settings.flatMap(({ file, data }) =>
      commandsIn(Object(data).hooks).map((command) => ({ file, command })),
    ),
    broken: settings.filter(({ data }) => data === undefined).map(({ file }) => ({ file })),
  }
}

function commandsIn(data: unknown): string[] {
  if (typeof data !== 'object' || data === null) return []
  if ('command' in data && typeof data.command === 'string') return [data.command]
  return Object.values(data).flatMap(commandsIn)
}
