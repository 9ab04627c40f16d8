import { z } from 'zod'
import { packageFile } from '../../base/files/package.ts'
import type { HttpRoute } from './routes.ts'

const SCHEMAS = '#/components/schemas/'

function schemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' })
  return rest
}

const json = (schema: unknown) => ({ 'application/json': { schema } })

function operationOf({ path, summary, query, body, gives, status }: HttpRoute) {
  const inPath = path.includes(':id')
    ? [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }]
    : []
  const inQuery = Object.entries(query?.shape ?? {}).map(([name, schema]) => ({
    name,
    in: 'query',
    required: !schema.safeParse(undefined).success,
    schema: schemaOf(schema),
  }))
  const content =
    typeof gives === 'string'
      ? { [gives]: { schema: { type: 'string' } } }
      : json('definition' in gives ? { $ref: SCHEMAS + gives.definition } : schemaOf(gives))
  return {
    summary,
    parameters: [...inPath, ...inQuery],
    requestBody: body && { required: true, content: json(schemaOf(body)) },
    responses: {
      [status ?? 200]: { description: 'Success', content },
      default: {
        description: 'The cause and the fix',
        content: json(schemaOf(z.object({ error: z.string() }))),
      },
    },
  }
}

export function openApi(routes: HttpRoute[]) {
  const paths: Record<string, object> = {}
  for (const route of routes) {
    const path = route.path.replace(':id', '{id}')
    paths[path] = { ...paths[path], [route.method]: operationOf(route) }
  }
  const { definitions } = JSON.parse(
    String(packageFile('schema/export.json')).replaceAll('#/definitions/', SCHEMAS),
  )
  return {
    openapi: '3.1.0',
    info: {
      title: 'vitest-trials',
      version: JSON.parse(String(packageFile('package.json'))).version,
    },
    security: [{ token: [] }],
    paths,
    components: {
      schemas: definitions,
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
    },
  }
}
