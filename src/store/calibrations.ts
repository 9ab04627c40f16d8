import type { Expectation } from '../grader/grade.ts'
import type { Database } from './tables.ts'

export async function getCalibration(
  db: Database,
  fingerprint: string,
): Promise<Expectation | undefined> {
  const query = db.selectFrom('calibrations').select('expectation')
  const stored = await query.where('fingerprint', '=', fingerprint).executeTakeFirst()
  return stored && (JSON.parse(stored.expectation) as Expectation)
}

export async function putCalibration(db: Database, fingerprint: string, expectation: Expectation) {
  const row = { fingerprint, expectation: JSON.stringify(expectation) }
  await db.insertInto('calibrations').values(row).execute()
}

export async function dropCalibration(db: Database, fingerprint: string): Promise<void> {
  await db.deleteFrom('calibrations').where('fingerprint', '=', fingerprint).execute()
}
