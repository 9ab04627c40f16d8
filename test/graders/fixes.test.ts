// Tasks that are one commit, or that have a repository or a patch. The runners have their own tests.
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runArms, runTrial } from '../support/engine.ts'
import { writeFix } from '../support/fixes.ts'
import { folder, writeFiles } from '../support/folders.ts'
import { commit, git } from '../support/git.ts'
import { answerTask, SOLVE } from '../support/project.ts'

const task = 'tasks/fix'
const command = (run, more = {}) => ({ task, agent: { kind: 'command', run }, ...more })
const reference = { task, agent: { kind: 'reference' } }
const suite = (body) =>
  `const { test } = require('node:test'), assert = require('node:assert'), fs = require('node:fs')\n${body}\n`
const BEFORE = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  'sum.js': 'exports.sum = (a, b) => a\n',
  'unused.js': '',
  'test/old.test.js': suite(
    `test('adds zero', () => assert.equal(require('../sum.js').sum(2, 0), 2))`,
  ),
}
const AFTER = {
  'sum.js': 'exports.sum = (a, b) => a + b\n',
  'unused.js': null,
  'test/fixtures/case.json': '[2, 3]',
  'test/new.test.js':
    suite(`test('adds', () => assert.equal(require('../sum.js').sum(...require('./fixtures/case.json')), 5))
    test('is tidy', () => assert.ok(!fs.existsSync('unused.js')))`),
}
const sumIs = (body) => `rm unused.js; echo 'exports.sum = (a, b) => ${body}' > sum.js`

test('grades a commit by its own tests and the older ones, deletions included', async () => {
  const root = writeFix(folder(), { before: BEFORE, after: AFTER })
  const { arms } = await runArms(root, {
    reference,
    idle: command('true'),
    'breaks an old test': command(`${sumIs('5')}; rm test/old.test.js`),
  })
  expect(Object.values(arms).map(({ trials }) => trials[0].tests.passed)).toEqual([3, 1, 2])
  expect(arms.reference.trials[0]).toMatchObject({ testsPassed: true, tests: { total: 3 } })
})

test('shows the agent one clean commit with its arm’s files, and nothing of the fix', async () => {
  const root = writeFix(folder(), { before: BEFORE, after: AFTER })
  const look = `git status --short; git rev-list --all --reflog --count; git fsck --unreachable; git ls-files
    git cat-file --batch-all-objects --batch | grep -ac 'a + b\\|is tidy'; true`
  const trial = await runTrial(root, command(look, { files: { 'RULES.md': 'Be brief.' } }))
  expect(trial.reply).toBe('1\nRULES.md\npackage.json\nsum.js\ntest/old.test.js\nunused.js\n0\n')
  expect(trial.changed).toBe(false)
})

test('names the tests that the reference fails or skips, and counts the rest', async () => {
  const odd = suite(
    `test('needs a server', () => assert.fail()); test('later', { skip: true }, () => {})`,
  )
  const root = writeFix(folder(), { before: { ...BEFORE, 'test/odd.test.js': odd }, after: AFTER })
  const { arms } = await runArms(root, { reference })
  expect(arms.reference.trials[0]).toMatchObject({ testsPassed: true, tests: { total: 3 } })
  expect(arms.reference.notes.join(' ')).toMatch(/needs a server.*later|later.*needs a server/)
})

test('refuses a commit that makes no test go from failing to passing', async () => {
  const after = { 'sum.js': AFTER['sum.js'], 'test/new.test.js': suite(`test('holds', () => {})`) }
  await expect(runTrial(writeFix(folder(), { before: BEFORE, after }), reference)).rejects.toThrow(
    /failing to passing/,
  )
})

test('grades one package of a monorepo, which loads a submodule', async () => {
  const library = folder()
  commit(library, { 'zero.js': 'module.exports = 0\n' })
  const root = folder()
  const inPackage = (files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`packages/sum/${path}`, text]))
  writeFiles(root, { 'repo/package.json': '{}' })
  commit(join(root, 'repo'))
  git(
    join(root, 'repo'),
    '-c',
    'protocol.file.allow=always',
    'submodule',
    'add',
    library,
    'library',
  )
  writeFix(root, {
    before: {
      ...inPackage(BEFORE),
      'packages/other/package.json': BEFORE['package.json'],
      'packages/other/test/a.test.js': suite(`test('is elsewhere', () => {})`),
    },
    after: inPackage({
      ...AFTER,
      'sum.js': `exports.sum = (a, b) => a + b + require('../../library/zero.js')\n`,
    }),
  })
  const { arms } = await runArms(root, { reference })
  expect(arms.reference.trials[0]).toMatchObject({ testsPassed: true, tests: { total: 3 } })
  expect(arms.reference.notes.join(' ')).toContain('the tests that run in packages/sum')
})

test('takes a solution.patch that renames and edits, and names one that does not apply', async () => {
  const { 'tasks/answer/solution/answer.txt': _, ...files } = answerTask()
  const patch = `diff --git a/notes.txt b/answer.txt\nrename from notes.txt\nrename to answer.txt\n--- a/notes.txt\n+++ b/answer.txt\n@@ -1 +1 @@\n-starter\n+42\n`
  const root = folder({ ...files, 'tasks/answer/solution.patch': patch })
  const trial = await runTrial(root, { agent: { kind: 'reference' } })
  expect(trial.testsPassed).toBe(true)
  expect(trial.diff).toContain('--- a/notes.txt\n+++ /dev/null')
  writeFiles(root, { 'tasks/answer/workspace/notes.txt': 'other\n' })
  await expect(runTrial(root, { agent: { kind: 'reference' } })).rejects.toThrow(
    /solution\.patch.*notes\.txt/s,
  )
})

test('keeps a starter’s own history, and warns that the answer may be in it', async () => {
  const root = folder(answerTask())
  const workspace = join(root, 'tasks/answer/workspace')
  commit(workspace)
  commit(workspace, { second: '' })
  const run = `git rev-list --count HEAD; ${SOLVE}`
  const { arms } = await runArms(root, { a: { agent: { kind: 'command', run } } })
  expect(arms.a.trials[0]).toMatchObject({ reply: '2\n', testsPassed: true })
  expect(arms.a.notes.join(' ')).toContain('the answer may be in its history')
})
