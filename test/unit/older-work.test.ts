// Trials that were stored before format 7, when a workspace kept no times and no deletions.
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { filterTree } from '../../src/base/files/tree.ts'
import { getTree, putTree } from '../../src/store/blobs.ts'
import { openStore } from '../../src/store/open.ts'
import { runArms } from '../support/engine.ts'
import { folder, writeFiles } from '../support/folders.ts'

/** Runs one trial, and rewrites it as the earlier format and grader would have stored it. */
async function storedBefore({ setup = '', check, run }) {
  const root = folder({
    'tasks/answer/spec.md': 'Do it.\n',
    'tasks/answer/task.yaml': `grader: { run: sh hidden/check.sh > r.tap, report: r.tap }\n${setup}`,
    'tasks/answer/workspace/source': 'wrong\n',
    'tasks/answer/solution/solved': '',
    'tasks/answer/hidden/check.sh': `test -e solved || ${check} || printf 'not '; echo ok 1`,
  })
  const arms = { a: { agent: { kind: 'command', run } } }
  expect((await runArms(root, arms)).arms.a.trials[0].testsPassed).toBe(true)
  const { db, close } = await openStore(join(root, '.trials/trials.db'))
  const outcome = await db.selectFrom('outcomes').selectAll().executeTakeFirstOrThrow()
  const files = filterTree(await getTree(db, outcome.workspace), (_, { type }) => type === 'file')
  const bare = new Map([...files].map(([path, entry]) => [path, { ...entry, mtime: undefined }]))
  await db
    .updateTable('outcomes')
    .set({ exact: null, workspace: await putTree(db, bare) })
    .execute()
  const grade = await db.selectFrom('grades').selectAll().executeTakeFirstOrThrow()
  const fingerprint = grade.fingerprint.slice(0, 16).padEnd(64, '0')
  await db.updateTable('grades').set({ fingerprint }).execute()
  await db.updateTable('cells').set({ grade_fingerprint: fingerprint }).execute()
  await close()
  async function rerun() {
    const { arms: now, warnings, regraded } = await runArms(root, arms)
    const warning = warnings.find(({ kind }) => kind === 'older_workspaces')?.message
    return { ...now.a.trials[0], warning, regraded }
  }
  return { root, rerun }
}

test('regrades one that lacks nothing which its tests need, without a warning', async () => {
  const { rerun } = await storedBefore({ check: 'test -e made', run: ': > made' })
  expect(await rerun()).toMatchObject({
    reused: true,
    testsPassed: true,
    warning: undefined,
    regraded: [{ sameTests: true, moved: [] }],
  })
})

test('keeps the grade of one whose result rests on the order of its times, and says so', async () => {
  const { rerun } = await storedBefore({ check: 'test made -nt source', run: ': > made' })
  const warning = expect.stringContaining('The earlier grade is kept')
  expect(await rerun()).toMatchObject({ reused: true, testsPassed: true, warning, regraded: [] })
})

test('keeps the grade of one that may have deleted a file of the setup, until the tests change', async () => {
  const { root, rerun } = await storedBefore({
    setup: 'setup: touch made',
    check: 'test ! -e made',
    run: 'rm made',
  })
  const kept = { reused: true, testsPassed: true, warning: expect.stringContaining('is kept') }
  expect(await rerun()).toMatchObject(kept)
  expect(await rerun()).toMatchObject(kept)
  writeFiles(root, { 'tasks/answer/hidden/more': '' })
  const warning = expect.stringContaining('The grade is of what was stored, and may be wrong')
  expect(await rerun()).toMatchObject({ reused: true, testsPassed: false, warning })
})
