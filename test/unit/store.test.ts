import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { openSqlite } from '../../src/store/sqlite.ts'
import { runTrial } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { answerTask, SOLVE } from '../support/project.ts'
import { storeContract } from '../support/store-contract.ts'

async function open(file = join(folder(), 'trials.db')) {
  const store = await openSqlite(file)
  onTestFinished(() => store.close())
  return { ...store, file }
}

describe('the contract', () => storeContract(() => join(folder(), 'trials.db')))

test('is claimed by one run at a time', async () => {
  const first = await open()
  const second = await open(first.file)
  expect([await first.claim(), await second.claim()]).toEqual([true, false])
  await first.release()
  expect(await second.claim()).toBe(true)
})

test('refuses a damaged store, and leaves it as it is', async () => {
  const damaged = 'not a database'.repeat(100)
  const file = join(folder({ 'trials.db': damaged }), 'trials.db')
  await expect(openSqlite(file)).rejects.toThrow('move it aside')
  expect(readFileSync(file, 'utf8')).toBe(damaged)
})

test('brings a store of the first format up to date, with its trials', async () => {
  const root = folder(answerTask())
  const arm = { agent: { kind: 'command', run: SOLVE } }
  const { id } = await runTrial(root, arm)
  const { db, close } = await openSqlite(join(root, '.trials/trials.db'))
  const later = {
    runs: 'budget shard',
    experiments: 'comparisons tallies',
    arms: 'previous_id profile',
    cells: 'original scored_by hidden answer',
    cell_trials: 'own weight',
    samples: 'drawn_with draw_basis',
    trials: 'rewrite_id sent',
    attempts: 'conditions',
    outcomes: 'claim snapshot exact',
    grades: 'failed caveat',
  }
  for (const [table, columns] of Object.entries(later)) {
    for (const column of columns.split(' '))
      await db.schema.alterTable(table).dropColumn(column).execute()
  }
  for (const table of ['rewrites', 'scores', 'leases']) await db.schema.dropTable(table).execute()
  await db.schema.dropIndex('trials_by_uuid').execute()
  await db.deleteFrom('format').where('version', '>', 1).execute()
  await close()
  expect(await runTrial(root, arm)).toMatchObject({
    id,
    reused: true,
    testsPassed: true,
    agentVersion: null,
  })
})
