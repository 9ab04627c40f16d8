import { mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { program } from '../../src/cli/main.ts'
import { scriptSchema } from '../../src/parts/provider/scripted.ts'
import { taskFileSchema } from '../../src/parts/task/task-file.ts'
import { folder, repository } from '../support/folders.ts'
import { project, start } from '../support/project.ts'
import { serving } from '../support/serve.ts'
import { blocksOf, pages } from './pages.ts'

// What a sample with no imports may take as given.
const GIVEN = `import {
  type Arm, type ArmGroup, type ArmOptions, builtin, claudeCode, compare, edited, expect, featureList, file,
  findings, gate, judge, linesChanged, measure, race, ran, rate, restyle, scorer, tally, trial,
} from 'vitest-trials'
import { trials } from 'vitest-trials/config'
declare const setup: ArmOptions
declare const arm: Arm, plain: Arm, hinted: Arm, polite: Arm, blunt: Arm
declare const grid: ArmGroup<{ rules: { none: string; strict: string } }>`

const READERS_OWN = `declare function askMyModel(prompt: string, options: { signal: AbortSignal }):
  Promise<{ text: string; code: string; inputTokens: number; outputTokens: number }>`

test('every block is of a kind that is checked, or is plain output', () => {
  const kinds = pages.flatMap(({ blocks }) => blocks.map(({ kind }) => kind))
  expect([...new Set(kinds)].sort()).toEqual(['', 'sh', 'sh elsewhere', 'ts', 'yaml'])
})

test('TypeScript samples fit the built types', async () => {
  const samples = blocksOf('ts').map(({ path, code }, index) => [
    `${path}.${index}.ts`,
    /^import /m.test(code) ? code : `${GIVEN}\n{\n${code}}`,
  ])
  const compilerOptions = { noEmit: true, rootDir: '.', outDir: null, declaration: false }
  const extended = join(repository, 'tsconfig.json')
  const { root } = project({
    ...Object.fromEntries(samples),
    'own.d.ts': READERS_OWN,
    'tsconfig.json': JSON.stringify({ extends: extended, compilerOptions, include: ['**/*.ts'] }),
  })
  symlinkSync(join(repository, 'node_modules/@types'), join(root, 'node_modules/@types'))
  const tsc = start(join(repository, 'node_modules/.bin/tsc'), [], { cwd: root })
  expect(await tsc.done).toMatchObject({ stdout: '', code: 0 })
})

test.each(blocksOf('yaml'))('YAML in $path fits its schema', ({ code }) => {
  const data = parse(code)
  expect((data.cases ? scriptSchema : taskFileSchema).safeParse(data).error).toBeUndefined()
})

const running = pages.filter(({ blocks }) => blocks.some(({ kind }) => kind === 'sh'))

test.each(running)('shell samples of $path run in a new project', async ({ path, blocks }) => {
  const p = project()
  for (const own of ['tasks', 'vitest.config.ts']) rmSync(join(p.root, own), { recursive: true })
  mkdirSync(join(p.root, 'node_modules/.bin'))
  symlinkSync('../vitest/vitest.mjs', join(p.root, 'node_modules/.bin/vitest'))
  symlinkSync('../vitest-trials/bin/trials.js', join(p.root, 'node_modules/.bin/trials'))
  if (path !== 'README.md') {
    await p.trials(['init'])
    await p.run()
  }
  const server = path.endsWith('server.md') ? await serving(p) : {}
  const env = {
    URL: server.url,
    TOKEN: server.token,
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  }
  const script = blocks.flatMap(({ kind, code }) => (kind === 'sh' ? code : [])).join('')
  const { code, stdout, stderr } = await start('bash', ['-euxc', script], { cwd: p.root, env }).done
  expect(code, stdout + stderr).toBe(0)
})

test.each(blocksOf('sh elsewhere'))('a sample of $path has real commands', async ({ code }) => {
  const parsed = await start('bash', ['-nc', code], { cwd: folder() }).done
  expect(parsed).toMatchObject({ stderr: '', code: 0 })
  for (const [, name, rest] of code.matchAll(/npx trials (\w+)([^#\n]*)/g)) {
    const command = program().commands.find((one) => one.name() === name)
    expect(command.parseOptions(rest.trim().split(/ +/)).unknown).toEqual([])
  }
})
