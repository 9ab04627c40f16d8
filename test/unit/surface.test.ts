// Whatever these snapshots hold, users may rest on. A change may add to them, and never take away.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { hashData } from '../../src/base/hash.ts'
import { program } from '../../src/cli/main.ts'
import { ROUTES } from '../../src/cli/server/routes.ts'
import { Spending } from '../../src/engine/dispatch/budget.ts'
import { armSchema } from '../../src/engine/prepare/arm-schema.ts'
import { Run } from '../../src/engine/run.ts'
import { RunResources } from '../../src/engine/run-resources.ts'
import { optionsSchema, resolveSettings } from '../../src/engine/settings.ts'
import { taskFileSchema } from '../../src/parts/task/task-file.ts'
import { exportOf } from '../support/exports.ts'
import { folder, repository } from '../support/folders.ts'
import { answerTask } from '../support/project.ts'
import { copyOfStore } from '../support/stored.ts'

const read = (path) => readFileSync(join(repository, path), 'utf8')
const pinned = (name, lines) =>
  expect(`${lines.join('\n')}\n`).toMatchFileSnapshot(`../surface/${name}.txt`)

/** The path of every key, and of every value that is one of a few. */
function keysOf(schema, path) {
  const { properties = {}, items, anyOf = [], oneOf = [], additionalProperties } = schema
  const parts = [...anyOf, ...oneOf, items, additionalProperties].filter(
    (part) => part instanceof Object,
  )
  const values = schema.enum ?? schema.const
  return [
    ...(values === undefined ? [] : [values].flat().map((value) => `${path} = ${value}`)),
    ...(schema.$ref ? [`${path}: ${schema.$ref.split('/').at(-1)}`] : []),
    ...parts.flatMap((part) => keysOf(part, path)),
    ...Object.entries(properties).flatMap(([key, part]) => [
      `${path}.${key}`,
      ...keysOf(part, `${path}.${key}`),
    ]),
  ]
}
const inputOf = (schema, name) =>
  schema ? keysOf(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }), name) : []
const distinct = (lines) => [...new Set(lines)].sort()

test('the names that each entry exports', async () => {
  const lines = []
  for (const [entry, { default: built }] of Object.entries(
    JSON.parse(read('package.json')).exports,
  )) {
    const source = built ? read(built.replace('dist/', '').replace(/js$/, 'ts')) : ''
    const lists = [...source.matchAll(/^export (type )?\{([^}]+)\}/gm)]
    const names = lists.flatMap(([, type = '', list]) =>
      list.match(/(type )?\w+/g).map((name) => type + name),
    )
    lines.push(entry, ...names.sort().map((name) => `  ${name}`))
  }
  const { gate, trial } = await import('../../src/index.ts')
  const matchers = read('src/vitest/worker/matchers.ts').match(/\bto[A-Z]\w+(?=\()/g)
  const members = (name, value) =>
    Object.getOwnPropertyNames(value)
      .filter((key) => !/^(length|name|prototype)$/.test(key))
      .map((key) => `${name}.${key}`)
  await pinned('exports', [
    ...lines,
    ...distinct([
      ...members('gate', gate),
      ...members('trial', trial),
      ...matchers.map((name) => `expect().${name}`),
    ]),
  ])
})

test('the options of arms, tasks and the plugin', () =>
  pinned(
    'options',
    distinct([
      ...inputOf(armSchema, 'arm'),
      ...inputOf(taskFileSchema, 'task'),
      ...inputOf(optionsSchema, 'plugin'),
    ]),
  ))

test('the commands and their flags', () =>
  pinned(
    'commands',
    program().commands.flatMap((command) => [
      `${command.name()} ${command.usage()}`,
      ...command.options.map(({ flags, argChoices = [] }) =>
        ['  ', flags, ...argChoices].join(' '),
      ),
    ]),
  ))

test('the routes, and what they take', () =>
  pinned(
    'routes',
    ROUTES.flatMap(({ method, path, query, body }) => [
      `${method.toUpperCase()} ${path}`,
      ...distinct([...inputOf(query, '  query'), ...inputOf(body, '  body')]),
    ]),
  ))

test('the fields of the exports', async () => {
  const { definitions } = JSON.parse(read('schema/export.json'))
  const store = copyOfStore(folder())
  const columns = async (format) =>
    (await exportOf(store, { format }))
      .split('\r\n')[0]
      .slice(1)
      .split(',')
      .map((name) => `${format}: ${name}`)
  const tables = (await exportOf(store, { format: 'tsurugi' })).split('COMMIT;')[0].trim()
  await pinned('formats', [
    ...distinct(Object.entries(definitions).flatMap(([name, schema]) => keysOf(schema, name))),
    ...(await columns('csv')),
    ...(await columns('csv-arms')),
    tables,
  ])
})

// A change here makes every user pay for new trials.
test('what makes a stored trial reusable, apart from its machine', async () => {
  const root = folder(answerTask())
  const settings = resolveSettings(root, { sandbox: 'host' }, { PATH: process.env.PATH })
  const scripted = {
    kind: 'builtin',
    model: { kind: 'scripted', path: join(repository, 'fixtures/models/review-merge.yaml') },
  }
  const arms = Object.entries({
    command: { agent: { kind: 'command', run: 'true' } },
    builtin: { agent: scripted },
    briefed: { agent: scripted, claim: true, harness: { kind: 'featureList' } },
    restyled: { agent: scripted, prompt: { kind: 'restyle', style: 'blunt' } },
  }).map(([name, own]) => ({
    name,
    experiment: 'e',
    file: 'f',
    options: { task: 'tasks/answer', ...own },
  }))
  const run = new Run({
    location: settings.location,
    resources: new RunResources(() => {}),
    spending: new Spending(),
  })
  const [checked] = await run
    .check(settings, [{ file: 'f', arms, comparisons: [] }])
    .finally(() => run.end(true))
  await pinned(
    'fingerprints',
    checked.arms.map(
      ({ name, cells: [{ identity }] }) => `${name} ${hashData({ ...identity, sandbox: null })}`,
    ),
  )
})
