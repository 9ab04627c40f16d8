import { z } from 'zod'
import type { Exec, ReadyTool, ToolOutcome } from './tool.ts'

/** A tool of ours. `asked` are arguments that come first, and that a call may yet leave out. */
export function tool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (input: z.output<z.ZodObject<Shape>>, exec: Exec) => Promise<ToolOutcome>,
  asked: z.ZodRawShape = {},
): ReadyTool {
  const schema = z.object(shape)
  const { properties, required } = z.toJSONSchema(z.object({ ...asked, ...shape }))
  return {
    spec: { name, description, parameters: { type: 'object', properties, required } },
    async run(input, exec) {
      const parsed = schema.safeParse(input)
      if (parsed.success) return run(parsed.data, exec)
      return {
        output: `Invalid arguments for ${name}:\n${z.prettifyError(parsed.error)}`,
        failed: true,
      }
    },
  }
}
