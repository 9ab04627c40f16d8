// An MCP server on stdio, made with the official SDK.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'

const server = new McpServer({ name: 'notes', version: '1.0.0' })
server.registerTool('lookup', { description: 'Gives the answer.' }, () => ({
  content: [{ type: 'text', text: `The answer is ${process.env.ANSWER}.` }],
}))
await server.connect(new StdioServerTransport())
