import type { Selectable } from 'kysely'
import { readConduct } from './conduct.ts'
import { scorersOf } from './figures.ts'
import { StoredTrial } from './stored-trial.ts'
import type { Database, Tables } from './tables.ts'

export type CellRow = Selectable<Tables['cells']>

/** A cell's trials that have been started, or the one of that number. */
export async function readTrials(
  db: Database,
  cell: CellRow,
  number?: number,
): Promise<StoredTrial[]> {
  const links = db
    .selectFrom('cell_trials')
    .innerJoin('trials', 'trials.id', 'cell_trials.trial_id')
    .where('cell_id', '=', cell.id)
    .where('sample_id', '=', cell.sample_id)
    .$if(number !== undefined, (query) => query.where('trials.number', '=', number ?? 0))
  const ids = links.select('trial_id')
  const of = (table: 'attempts' | 'outcomes' | 'grades' | 'scores') =>
    db.selectFrom(table).selectAll().where('trial_id', 'in', ids)
  const attempts = byTrial<Tables['attempts']>(await of('attempts').orderBy('id').execute())
  const outcomes = byTrial<Tables['outcomes']>(await of('outcomes').execute())
  const grades = byTrial<Tables['grades']>(await of('grades').orderBy('attempt_id').execute())
  const scorers = scorersOf(cell)
  const scores = byTrial<Tables['scores']>(
    scorers.length > 0 ? await of('scores').where('fingerprint', 'in', scorers).execute() : [],
  )
  const trials = await links
    .leftJoin('rewrites', 'rewrites.id', 'trials.rewrite_id')
    .selectAll('trials')
    .select(['reused', 'own', 'weight', 'text as rewrite', 'ms as rewrite_ms'])
    .orderBy('trials.number')
    .execute()
  const read: StoredTrial[] = []
  for (const trial of trials.filter(({ id }) => attempts.has(id))) {
    const rows = {
      trial,
      cell,
      attempts: attempts.get(trial.id) ?? [],
      outcome: outcomes.get(trial.id)?.[0],
      grades: grades.get(trial.id) ?? [],
      scores: scores.get(trial.id) ?? [],
    }
    read.push(new StoredTrial(db, rows, await readConduct(db, rows)))
  }
  return read
}

function byTrial<Table>(rows: { trial_id: number }[]): Map<number, Selectable<Table>[]> {
  const groups = new Map<number, Selectable<Table>[]>()
  for (const row of rows) {
    groups.set(row.trial_id, [...(groups.get(row.trial_id) ?? []), row as Selectable<Table>])
  }
  return groups
}
