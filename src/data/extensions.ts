// What an agent CLI can be extended with: skills, MCP servers and hooks.

/** A program that speaks MCP on stdio in the sandbox, or a server on the network. */
export type McpServer =
  | {
      type?: 'stdio'
      command: string
      /** A script of yours is brought along, with the files and packages that it imports. */
      args?: readonly string[]
      env?: Record<string, string>
    }
  | { type?: 'http' | 'sse'; url: string; headers?: Record<string, string> }

/** What a task gives its agent. */
export interface TaskExtensions {
  /** A folder of skill folders, in the task's container. */
  skillsFolder?: string
  servers: Record<string, McpServer>
}

export const wordsOf = (server: McpServer) =>
  'command' in server ? [server.command, ...(server.args ?? [])] : []
