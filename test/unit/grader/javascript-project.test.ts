import { describe, expect, test } from 'vitest'
import { overlay, treeOf } from '../../../src/base/files/tree.ts'
import { FRAMEWORK_NAMES } from '../../../src/parts/grader/project/javascript/frameworks.ts'
import { installOf } from '../../../src/parts/grader/project/javascript/install.ts'
import { commandsIn } from '../../../src/parts/grader/project/javascript/locate.ts'
import { javascriptRunner } from '../../../src/parts/grader/project/javascript/runner.ts'
import { stepsOf } from '../../../src/parts/grader/project/javascript/steps.ts'

/** An object stands for its JSON. */
const repository = (files) =>
  treeOf(
    Object.fromEntries(
      Object.entries(files).map(([path, data]) => [
        path,
        typeof data === 'string' ? data : JSON.stringify(data),
      ]),
    ),
  )

function linesOf(name, files, args = '') {
  const tree = repository(files)
  return stepsOf(name, tree, commandsIn(name, tree, ''), args).map((step) =>
    [step.folder && `${step.folder}:`, step.line, step.program, step.args]
      .filter(Boolean)
      .join(' ')
      .trim(),
  )
}

function open(name, files, solution = {}) {
  const starter = repository(files)
  const reference = overlay(starter, repository(solution))
  return javascriptRunner(name).open({ starter, reference, cwd: '', args: '' })
}

describe('the commands that grading runs', () => {
  test.for([
    [
      'vitest',
      { test: 'pnpm lint && vitest run --typecheck', lint: 'any-linter' },
      ['vitest run --typecheck'],
    ],
    [
      'vitest',
      { test: 'pnpm run "/^test:.*/"', 'test:types': 'tsc', 'test:spec': 'vitest run' },
      ['vitest run'],
    ],
    [
      'vitest',
      { test: 'vitest watch -u --reporter dot --bail 2 --dir "my tests"' },
      ['vitest --dir "my tests"'],
    ],
    [
      'vitest',
      { test: 'exit 1', 'test:watch': 'vitest -t a', 'test:unit': 'vitest -t b' },
      ['vitest -t b'],
    ],
    ['vitest', { test: 'npm test' }, ['vitest']],
    ['jest', { test: 'npx jest --bail src --coverage=false --ci' }, ['jest src']],
    [
      'jest',
      { test: 'yarn unit -i', unit: 'cross-env TZ=UTC yarn jest' },
      ['export TZ=UTC\njest -i'],
    ],
    [
      'jest',
      { test: 'run-s -s build test:*', build: 'tsc', 'test:a': 'jest a', 'test:b': 'jest b' },
      ['tsc', 'jest a', 'jest b'],
    ],
    ['jest', { test: 'react-scripts test --env=jsdom' }, ['react-scripts test --env=jsdom']],
    ['jest', { test: '(cd web && jest) && tsd' }, ['web: jest']],
    [
      'mocha',
      {
        pretest: 'rm -r out || true; tsc',
        test: 'nyc mocha -R tap out | tap-spec',
        posttest: 'upload',
      },
      ['rm -r out || true', 'tsc', 'nyc mocha out'],
    ],
    [
      'mocha',
      { test: 'eslint --env mocha . && jest && istanbul cover _mocha -- -b test' },
      ['istanbul cover _mocha -- test'],
    ],
    [
      'mocha',
      { test: 'concurrently -n a,b "npm:unit" "mocha b"', unit: 'mocha a' },
      ['mocha a', 'mocha b'],
    ],
    [
      'node',
      { test: 'node --run unit', unit: 'c8 node --import tsx --test --test-reporter=dot' },
      ['c8 node --import tsx --test'],
    ],
    ['node', { test: 'node build.js && node check.js' }, ['node build.js', 'node --test check.js']],
  ])('%s from %j', ([name, scripts, lines]) => {
    const files = { 'package.json': { scripts }, 'check.js': `require('node:test')` }
    expect(linesOf(name, files)).toEqual(lines)
  })

  test('have the task’s arguments after the author’s', () => {
    const files = { 'package.json': '\uFEFF{\r\n"scripts": { "test": "jest -i" } }' }
    expect(linesOf('jest', files, `-t 'a b' --watch`)).toEqual([`jest -i -t 'a b'`])
  })

  test('are those of each package where the root only hands over', () => {
    const member = { scripts: { test: 'vitest run' } }
    const files = {
      'package.json': { scripts: { test: 'turbo run test' } },
      'pnpm-workspace.yaml': '# Ours.\npackages:\n  - ./libs/*\n  - "!libs/old"\n',
      'libs/a/package.json': member,
      'libs/b/package.json': member,
      'libs/old/package.json': member,
      'example/package.json': member,
    }
    expect(linesOf('vitest', files)).toEqual(['libs/a: vitest run', 'libs/b: vitest run'])
  })
})

describe('the runner that is found', () => {
  const found = (files, ...paths) =>
    FRAMEWORK_NAMES.flatMap((name) => {
      const folder = javascriptRunner(name).locate(repository(files), paths)
      return folder === undefined ? [] : `${name} in /${folder}`
    })
  const script = (line) => ({ scripts: { test: line } })

  test.for([
    [
      'the test script’s, before a leftover file’s',
      { 'package.json': script('mocha'), 'jest.config.js': '' },
      ['mocha in /'],
    ],
    ['a configuration’s', { 'package.json': {}, 'vitest.config.mts': '' }, ['vitest in /']],
    ['a dependency', { 'package.json': { devDependencies: { jest: '29' } } }, ['jest in /']],
    ['what the test imports', { 'p/a/x.test.js': `import 'node:test'` }, ['node in /']],
    [
      'the imported one of two',
      { 'package.json': script('jest && vitest'), 'p/a/x.test.js': `import { it } from 'vitest'` },
      ['vitest in /'],
    ],
    [
      'the nearest package’s',
      { 'package.json': script('vitest'), 'p/a/package.json': script('jest') },
      ['jest in /p/a'],
    ],
    [
      'the root’s for a package without tests of its own',
      { 'package.json': script('jest'), 'p/a/package.json': { devDependencies: { jest: '29' } } },
      ['jest in /'],
    ],
    [
      'none for another runner',
      { 'package.json': script('ava'), 'p/a/package.json': '{ broken' },
      [],
    ],
  ])('is %s', ([, files, runners]) => {
    expect(found(files, 'p/a/x.test.js')).toEqual(runners)
  })
})

describe('the setup', () => {
  const needs = { 'package.json': { devDependencies: { jest: '29' } } }
  const berry = { ...needs, 'yarn.lock': '__metadata:\r\n  version: 8\r\n' }

  test.for([
    [needs, /^npm install --no-package-lock$/],
    [{ ...needs, 'package-lock.json': '{}' }, /^npm ci$/],
    [{ ...needs, 'pnpm-lock.yaml': `lockfileVersion: '9.0'` }, /^pnpm install --frozen-lockfile/],
    [{ ...needs, 'pnpm-lock.yaml': `lockfileVersion: '6.0'` }, /^npx --yes pnpm@8 install/],
    [
      {
        'package.json': { packageManager: 'pnpm@11.3.0' },
        'pnpm-lock.yaml': `lockfileVersion: '9.0'`,
      },
      /^pnpm install .*versions=false$/,
    ],
    [{ ...needs, 'yarn.lock': '# yarn lockfile v1' }, /^yarn install --frozen-lockfile$/],
    [berry, /node-modules npx .*cli-dist@4 yarn install --immutable$/],
    [{ ...berry, '.yarnrc.yml': 'yarnPath: y.cjs' }, /node-modules yarn install --immutable$/],
    [
      {
        'package.json': { packageManager: 'npm@10.0.0' },
        'yarn.lock': '#',
        'package-lock.json': '{}',
      },
      /^npm ci$/,
    ],
    [{ 'p/a/package.json': {}, 'p/a/package-lock.json': '{}' }, /^cd 'p\/a' && npm ci$/],
    [
      { 'package.json': { workspaces: ['p/*'] }, 'p/a/package.json': needs['package.json'] },
      /^npm install/,
    ],
  ])('of %j', ([files, line]) => {
    expect(installOf(repository(files), 'p/a').run).toMatch(line)
  })

  test('is left out where there is nothing to install', () => {
    expect(installOf(repository({ 'package.json': {} }), '')).toBeUndefined()
  })
})

describe('package.json', () => {
  const authors = {
    scripts: { test: 'npm run unit', unit: 'jest', build: 'solved' },
    jest: { testMatch: ['**/*.js'] },
  }
  const merge = (agents) =>
    open('jest', { 'package.json': authors }).ownerOf('package.json')(
      JSON.stringify(authors),
      agents,
    )

  test('has the author’s test settings, and the agent’s other edits', () => {
    const own = { type: 'module', dependencies: { ms: '2' } }
    const agents = { ...own, scripts: { unit: 'true', build: 'own' }, jest: {}, babel: {} }
    expect(JSON.parse(merge(`\uFEFF${JSON.stringify(agents)}`))).toEqual({
      ...own,
      scripts: { ...authors.scripts, build: 'own' },
      jest: authors.jest,
    })
  })

  test('keeps its bytes where the agent left those settings alone', () => {
    const agents = JSON.stringify({ version: '2.0.0', ...authors }, null, '\t')
    expect(merge(agents)).toBe(agents)
  })

  test('loses no setting by being deleted, and gains none by being invalid', () => {
    expect(JSON.parse(merge(undefined)).jest).toEqual(authors.jest)
    expect(merge('{ /* Jest reads this. */ "jest": { "testMatch": [] } }')).not.toContain(
      'testMatch',
    )
  })
})

describe('the author’s files', () => {
  const authorsOf = (runner, paths) => paths.filter((path) => runner.ownerOf(path) === 'author')

  test('are the configuration and what it loads, but no source that it names', () => {
    const files = {
      'package.json': { scripts: { test: 'vitest -c conf/unit.ts' } },
      'conf/unit.ts': `import base from './base.js'; import plugin from '../src/plugin'
        export default { alias: { lib: './util.js' }, test: { setupFiles: [resolve(root, 'src/setupTests.ts')] } }`,
      'conf/base.ts': '',
      'src/setupTests.ts': `import './db'; import './test-matchers'`,
      'src/test-matchers.ts': '',
      'src/db.ts': '',
      'src/plugin.ts': '',
      'util.js': '',
    }
    const added = ['conf/base.js', 'vitest.workspace.ts', 'tsconfig.json']
    expect(authorsOf(open('vitest', files), [...Object.keys(files), ...added])).toEqual([
      'conf/unit.ts',
      'conf/base.ts',
      'src/setupTests.ts',
      'src/test-matchers.ts',
      'conf/base.js',
      'vitest.workspace.ts',
    ])
  })

  test('include no part of the solution that only looks like a setting', () => {
    const files = { 'package.json': { scripts: { test: 'mocha -r ./register.js' } } }
    const solution = {
      'register.js': 'fixed',
      'template/.mocharc.json': '{}',
      '.mocharc.json': '{}',
    }
    expect(authorsOf(open('mocha', files, solution), Object.keys(solution))).toEqual([
      '.mocharc.json',
    ])
  })

  test('include Vite’s configuration only where Vitest reads it', () => {
    const owner = (files) =>
      open('vitest', { 'vite.config.ts': '', ...files }).ownerOf('vite.config.ts')
    expect(owner({})).toBe('author')
    expect(owner({ 'vitest.config.ts': '' })).toBe('agent')
    expect(owner({ 'vitest.config.ts': `import vite from './vite.config'` })).toBe('author')
  })

  test('include a test of any name, but no source that writes tests', () => {
    const declares = `describe('a', () => {})`
    const { isTestFile } = open('mocha', {
      'spec/parse.js': declares,
      'lib/scaffold.js': `export const template = \`\n${declares}\``,
    })
    expect(['spec/parse.js', 'lib/scaffold.js'].filter(isTestFile)).toEqual(['spec/parse.js'])
  })
})
