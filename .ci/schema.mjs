// Writes schema/export.json from the types of the export. With --check, fails where it is stale.
import { readFileSync, writeFileSync } from 'node:fs'
import { createGenerator } from 'ts-json-schema-generator'

const FILE = 'schema/export.json'
// Later versions may add fields.
const config = {
  path: 'reporters/export/json.ts',
  tsconfig: 'tsconfig.json',
  additionalProperties: true,
  skipTypeCheck: true,
}
const generator = createGenerator(config)
const schemas = ['ExportedRun', 'ExportedLine', 'RunSummary'].map((type) =>
  generator.createSchema(type),
)
const definitions = Object.assign({}, ...schemas.map((schema) => schema.definitions))
const text = `${JSON.stringify({ ...schemas[0], definitions }, null, 1)}\n`

if (!process.argv.includes('--check')) writeFileSync(FILE, text)
else if (readFileSync(FILE, 'utf8') !== text)
  throw new Error(`${FILE} is out of date. Run: npm run schema`)
