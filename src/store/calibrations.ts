import type { Expectation } from '../grader/grade.ts'
import type { Database } from './tables.ts'

/** A task's expectation: the stored one, or else `measure`'s, which is then stored. */
export async function calibration(
  db: Database,
  fingerprint: string,
  measure: () => Promise<Expectation>,
): Promise<Expectation> {
  const stored = await db
    .selectFrom('calibrations')
    .select('expectation')
    .where('fingerprint', '=', fingerprint)
    .executeTakeFirst()
  if (stored) return JSON.parse(stored.expectation) as Expectation
  const expectation = await measure()
  const row = { fingerprint, expectation: JSON.stringify(expectation) }
  await db.insertInto('calibrations').values(row).execute()
  return expectation
}
