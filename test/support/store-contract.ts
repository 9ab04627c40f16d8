import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { fileEntry } from '../../src/base/files/tree.ts'
import { getTree, putTree } from '../../src/store/blobs.ts'
import { Copier } from '../../src/store/copy.ts'
import { findTrial, listRuns } from '../../src/store/listing.ts'
import { openStore } from '../../src/store/open.ts'
import { poolRuns } from '../../src/store/pool.ts'
import { pruneRuns } from '../../src/store/prune.ts'
import { findRun, findRuns } from '../../src/store/read.ts'
import { runArms, runTrial } from './engine.ts'
import { exportOf } from './exports.ts'
import { folder, writeFiles } from './folders.ts'
import { answerTask, field, SOLVE } from './project.ts'

const solving = (more = {}) => ({ agent: { kind: 'command', run: SOLVE }, ...more })

/** What every kind of store must do. `newStore` gives the location of an empty one. */
export function storeContract(newStore) {
  async function setUp(context) {
    const location = await newStore(context)
    const root = folder(answerTask())
    const store = await openStore(location)
    onTestFinished(() => store.close())
    const run = (arms, options) => runArms(root, arms, { options: { store: location, ...options } })
    return { db: store.db, location, root, run }
  }

  test('gives a workspace back byte for byte, and keeps equal files once', async (context) => {
    const { db } = await setUp(context)
    const bytes = Buffer.from([0, 255, 0, 10])
    const tree = new Map([
      ['a', fileEntry(bytes, true)],
      ['b', fileEntry(bytes)],
      ['empty', fileEntry('')],
      ['link', { type: 'link', target: 'a' }],
    ])
    expect(await getTree(db, await putTree(db, tree))).toEqual(tree)
    expect(await db.selectFrom('blobs').select('hash').execute()).toHaveLength(3)
  })

  test('keeps texts whole, with NUL, quotes and Japanese', async (context) => {
    const { location, root } = await setUp(context)
    const prompt = `注文\0'); drop table trials; --\n`
    const arm = { prompt, agent: { kind: 'command', run: `cat; ${SOLVE}` } }
    const trial = await runTrial(root, arm, { options: { store: location } })
    expect(trial).toMatchObject({ prompt, reply: prompt, diff: expect.stringContaining('+42') })
  })

  test('reuses, tops up and regrades trials', async (context) => {
    const { root, run } = await setUp(context)
    const first = (await run({ a: solving() })).arms.a
    writeFiles(root, {
      'tasks/answer/hidden/check.sh': `[ -f answer.txt ] || printf 'not '; echo 'ok 1 - exists'`,
    })
    const { a } = (await run({ a: solving({ n: 2 }) })).arms
    expect(field(a, 'reused')).toEqual([true, false])
    expect(a.trials[0]).toMatchObject({
      id: first.trials[0].id,
      grades: [{ total: 2 }, { total: 1 }],
    })
  })

  test('lists, finds, pools and prunes runs', async (context) => {
    const { db, run } = await setUp(context)
    const runs = [await run({ a: solving() }), await run({ a: solving() }, { reuse: 'never' })]
    expect((await listRuns(db, 9)).map(({ id }) => id)).toEqual([runs[1].run.id, runs[0].run.id])
    const { id } = runs[0].arms.a.trials[0]
    expect((await findTrial(db, id.slice(0, 8))).trial.figures.id).toBe(id)
    expect((await poolRuns(db, await findRuns(db, []))).experiments[0].arms[0].trials).toHaveLength(
      2,
    )
    expect(await pruneRuns(db, [await findRun(db, 'latest~1')])).toMatchObject({
      runs: 1,
      trials: 1,
    })
    await expect(findTrial(db, id)).rejects.toThrow(id)
    expect((await run({ a: solving() })).arms.a.trials).toMatchObject([
      { id: runs[1].arms.a.trials[0].id, diff: expect.stringContaining('+42') },
    ])
  })

  test('takes a copy of a local store, once, and reuses its trials', async (context) => {
    const { db, location, root, run } = await setUp(context)
    const arms = {
      a: solving({ n: 2 }),
      b: solving({ prompt: { kind: 'restyle', style: 'blunt' } }),
    }
    await run({ other: solving({ prompt: 'Another.' }) })
    const local = await runArms(root, arms)
    const source = await openStore(join(root, '.trials/trials.db'))
    onTestFinished(() => source.close())
    const copy = () => db.transaction().execute((to) => new Copier(source.db, to).everything())
    expect([await copy(), await copy()]).toEqual([
      { runs: 1, trials: 3 },
      { runs: 0, trials: 0 },
    ])
    expect(await exportOf(location)).toBe(local.json)
    expect((await run(arms)).arms).toMatchObject({ a: { reused: 2 }, b: { reused: 1 } })
  })

  test('refuses a store of a newer format', async (context) => {
    const { db, location } = await setUp(context)
    await db.insertInto('format').values({ version: 99 }).execute()
    await expect(openStore(location)).rejects.toThrow(/format version 99.*Upgrade vitest-trials/)
  })
}
