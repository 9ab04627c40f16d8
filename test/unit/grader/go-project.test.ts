import { describe, expect, test } from 'vitest'
import { textAt, treeOf } from '../../../src/base/files/tree.ts'
import { invocationsOf } from '../../../src/parts/grader/project/go/command.ts'
import { TestEvents } from '../../../src/parts/grader/project/go/events.ts'
import { goRunner } from '../../../src/parts/grader/project/go/go.ts'
import { modulesOf } from '../../../src/parts/grader/project/go/layout.ts'
import { directivesOf, requirementsOf } from '../../../src/parts/grader/project/go/mod-file.ts'
import { restoreAuthorsFiles } from '../../../src/parts/grader/restore.ts'

const project = (files, { cwd = '', args = '', fix = {} } = {}) => ({
  starter: treeOf(files),
  reference: treeOf({ ...files, ...fix }),
  cwd,
  args,
})

test.for([
  [['a/x/x_test.go'], 'a'],
  [['a/inner/i_test.go'], 'a/inner'],
  [['a/x/testdata/mod/m.go'], 'a'],
  [['a/x/x_test.go', 'b/b_test.go'], ''],
  [['a/web/a.test.js'], undefined],
  [[], undefined],
])('runs the tests among %j in %j', ([paths, folder]) => {
  const modules = ['a', 'a/inner', 'a/x/testdata/mod', 'b']
  const files = Object.fromEntries(modules.map((name) => [`${name}/go.mod`, `module ${name}`]))
  expect(goRunner.locate(treeOf(files), paths)).toBe(folder)
})

test('refuses a repository without a module, and says how to name one', () => {
  expect(() => goRunner.open(project({ 'a.go': 'package a' }))).toThrow(/no go\.mod.*cwd/)
})

test.for([
  ['', { packages: './...', flags: '', pattern: '' }],
  ['-race ./a -tags x ./b', { packages: './a ./b', flags: '-race -tags x' }],
  [`-run A -run='B|C' -short`, { packages: './...', pattern: 'B|C' }],
  ['-v . -args -run x y', { packages: '.', flags: '-v', pattern: '', forBinary: '-args -run x y' }],
])('reads the arguments %j', ([args, expected]) => {
  const given = project({ 'go.mod': 'module a' }, { args })
  expect(invocationsOf(given, modulesOf(given.reference))).toMatchObject([expected])
})

test('takes a private package that only tests import for a test', () => {
  const { isTestFile } = goRunner.open(
    project({
      'go.mod': 'module a',
      'a.go': 'package a\nimport "a/internal/core"',
      'a_test.go': '\uFEFF// import "x"\r\npackage a\r\nimport (\r\n\t. "a/internal/check"\r\n)',
      'internal/check/check.go': 'package check\nimport "testing"',
      'internal/core/core.go': 'package core\nimport "testing"',
    }),
  )
  const paths = ['a.go', 'a_test.go', 'internal/check/check.go', 'internal/core/core.go']
  expect(paths.filter(isTestFile)).toEqual(['a_test.go', 'internal/check/check.go'])
})

describe('dependency files', () => {
  const goMod = (...lines) => ['module a', ...lines, ''].join('\n')
  const BEFORE = goMod('go 1.21', 'require (', 'x.test/check v1.0.0', 'x.test/lib v1.0.0', ')')
  const FILES = {
    'go.mod': BEFORE,
    'a.go': 'package a\nimport "x.test/lib"',
    'a_test.go': 'package a\nimport "x.test/check/deep"',
  }

  function graded(edits, { files = FILES, fix = {} } = {}) {
    const given = project(files, { fix })
    const left = treeOf({ ...files, ...edits })
    const restored = restoreAuthorsFiles(left, given.reference, goRunner.open(given).ownerOf)
    return (path) => textAt(restored, path)
  }

  test('keep what the agent changed of the code’s own modules', () => {
    const edited = `${BEFORE}require x.test/new v1.0.0 // why\r\nreplace x.test/lib => ./lib\r\n`
    expect(graded({ 'go.mod': edited })('go.mod')).toBe(edited)
  })

  test.for([
    'replace x.test/check => ./fake',
    'replace (\r\n\t"x.test/\\x63heck" v1.0.0 => ./fake // mine\r\n)',
    'replace x.test/check/deep => ./fake',
    'replace x.test => ./fake',
  ])('lose %j', (line) => {
    const merged = graded({ 'go.mod': `${BEFORE}${line}\n` })('go.mod')
    expect(directivesOf(merged).map(({ verb }) => verb)).not.toContain('replace')
    expect(requirementsOf(merged)).toEqual(requirementsOf(BEFORE))
  })

  test('lose a module that has the name of the tests’ library', () => {
    expect(graded({ 'fake/go.mod': 'module x.test/check' })('fake/go.mod')).toBeUndefined()
  })

  test('gain what the hidden tests need, and not the solution’s upgrade', () => {
    const fix = { 'go.mod': BEFORE.replaceAll('v1.0.0', 'v1.2.0').replace('1.21', '1.22') }
    const text = graded({ 'go.sum': 'mine\n' }, { fix: { ...fix, 'go.sum': 'theirs\n' } })
    expect(Object.fromEntries(requirementsOf(text('go.mod')))).toEqual({
      'x.test/check': 'v1.2.0',
      'x.test/lib': 'v1.0.0',
    })
    expect(text('go.mod')).toContain('go 1.22')
    expect(text('go.sum')).toBe('theirs\nmine\n')
  })

  test('hold the author’s copy of a vendored library that only tests use', () => {
    const vendored = ['vendor/x.test/check/deep/d.go', 'vendor/x.test/lib/l.go']
    const holding = (text) => Object.fromEntries(vendored.map((path) => [path, text]))
    const list = '# x.test/check v1.0.0\nx.test/check/deep\n# x.test/lib v1.0.0\nx.test/lib\n'
    const files = { ...FILES, ...holding('theirs'), 'vendor/modules.txt': list }
    const edits = { ...holding('mine'), 'vendor/modules.txt': list.replaceAll('v1.0', 'v1.1') }
    const text = graded(edits, { files })
    expect(vendored.map(text)).toEqual(['theirs', 'mine'])
    expect(text('vendor/modules.txt')).toMatch(/lib v1\.1\.0.*check v1\.0\.0/s)
  })
})

test('gives each package its own compile error where Go prints them as text', () => {
  const events = new TestEvents()
  const printed = ['# a [a.test]', 'a.go:1: one', '# b', 'b.go:1: two', 'FAIL\ta [build failed]']
  for (const line of printed) events.add(line)
  expect(events.packages.get('a')).toMatchObject({
    status: 'failed',
    output: '# a [a.test]\na.go:1: one\n',
  })
})
