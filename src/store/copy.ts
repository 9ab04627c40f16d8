import type { Insertable, Selectable } from 'kysely'
import { getBlob, getListing, putBlob } from './blobs.ts'
import { batches } from './samples.ts'
import type { Database, Tables } from './tables.ts'

type Numbered =
  'runs' | 'experiments' | 'arms' | 'cells' | 'samples' | 'trials' | 'attempts' | 'rewrites'

/** Copies rows from one store to another, under new numbers. */
export class Copier {
  readonly #from: Database
  readonly #to: Database
  readonly #ids = new Map<string, number>()
  readonly #blobs = new Set<string>()

  /** `to` is a transaction. */
  constructor(from: Database, to: Database) {
    this.#from = from
    this.#to = to
  }

  /** All that the target lacks. Gives how many runs and finished trials that was. */
  async everything(): Promise<{ runs: number; trials: number }> {
    const [from, to] = [this.#from, this.#to]
    const added = { runs: 0, trials: 0 }
    for (const { id, ...sample } of await from
      .selectFrom('samples')
      .selectAll()
      .orderBy('id')
      .execute()) {
      const trials = await from
        .selectFrom('trials')
        .select(['id', 'uuid'])
        .where('sample_id', '=', id)
        .orderBy('id')
        .execute()
      const twinOf = (uuid = '') =>
        to
          .selectFrom('trials')
          .select(['id', 'sample_id'])
          .where('uuid', '=', uuid)
          .executeTakeFirst()
      const sampleId =
        (await twinOf(trials[0]?.uuid))?.sample_id ?? (await this.#insert('samples', id, sample))
      this.#ids.set(`samples ${id}`, sampleId)
      for (const trial of trials) if (await this.trial(trial.id, sampleId)) added.trials++
    }
    for (const { id } of await from.selectFrom('runs').select('id').orderBy('id').execute()) {
      const runId = await this.#run(id)
      const [shown] = await to
        .selectFrom('experiments')
        .select('id')
        .where('run_id', '=', runId)
        .execute()
      if (!shown && (await this.#experiments(id, runId))) added.runs++
    }
    for (const { id } of await from
      .selectFrom('rewrites')
      .select('id')
      .where('attempt_id', 'is', null)
      .execute()) {
      await this.#rewrite(id)
    }
    return added
  }

  /** Copies a trial into a sample, unless that has it finished. True where it brought an outcome. */
  async trial(id: number, sampleId: number): Promise<boolean> {
    const [from, to] = [this.#from, this.#to]
    const trial = await this.#row('trials', id)
    const place = to
      .selectFrom('trials')
      .where('sample_id', '=', sampleId)
      .where('number', '=', trial.number)
    const twin = await place.select('id').where('prompt', '=', trial.prompt).executeTakeFirst()
    const trial_id =
      twin?.id ??
      (await this.#insert('trials', id, { ...trial, sample_id: sampleId, rewrite_id: null }))
    this.#ids.set(`trials ${id}`, trial_id)
    if (
      await to
        .selectFrom('outcomes')
        .select('trial_id')
        .where('trial_id', '=', trial_id)
        .executeTakeFirst()
    )
      return false
    await this.#blob(trial.spec, trial.prompt, trial.sent)

    const known = await to
      .selectFrom('attempts')
      .select(['id', 'started_at'])
      .where('trial_id', '=', trial_id)
      .execute()
    for (const attempt of await from
      .selectFrom('attempts')
      .selectAll()
      .where('trial_id', '=', id)
      .orderBy('id')
      .execute()) {
      const same = known.find(({ started_at }) => started_at === attempt.started_at)
      if (same) this.#ids.set(`attempts ${attempt.id}`, same.id)
      else await this.#attempt(attempt, trial_id)
    }
    const rewrite_id = trial.rewrite_id && (await this.#rewrite(trial.rewrite_id))
    await to
      .updateTable('trials')
      .set({ rewrite_id, sent: trial.sent })
      .where('id', '=', trial_id)
      .execute()

    const moved = <Row extends { attempt_id: number }>(row: Row) => ({
      ...row,
      trial_id,
      attempt_id: this.#idOf('attempts', row.attempt_id),
    })
    const outcome = await from
      .selectFrom('outcomes')
      .selectAll()
      .where('trial_id', '=', id)
      .executeTakeFirst()
    if (!outcome) return false
    await this.#blob(outcome.reply, outcome.diff)
    await this.tree(outcome.workspace)
    await to.insertInto('outcomes').values(moved(outcome)).execute()
    for (const grade of await from
      .selectFrom('grades')
      .selectAll()
      .where('trial_id', '=', id)
      .execute()) {
      await this.#blob(grade.details)
      await to.insertInto('grades').values(moved(grade)).execute()
    }
    for (const score of await from
      .selectFrom('scores')
      .selectAll()
      .where('trial_id', '=', id)
      .execute()) {
      await to
        .insertInto('scores')
        .values({ ...score, trial_id })
        .execute()
    }
    return true
  }

  async tree(hash: string | null): Promise<void> {
    if (!hash || this.#blobs.has(hash)) return
    for (const [, entry] of await getListing(this.#from, hash))
      if (entry.type === 'file') await this.#blob(entry.hash)
    await this.#blob(hash)
  }

  async #attempt(attempt: Selectable<Tables['attempts']>, trial_id: number): Promise<void> {
    const attempt_id = await this.#insert('attempts', attempt.id, {
      ...attempt,
      trial_id,
      run_id: await this.#run(attempt.run_id),
    })
    for (const table of ['state_changes', 'transcript_events'] as const) {
      const rows = await this.#from
        .selectFrom(table)
        .selectAll()
        .where('attempt_id', '=', attempt.id)
        .orderBy('id')
        .execute()
      for (const batch of batches(rows.map(({ id: _, ...row }) => ({ ...row, attempt_id })))) {
        await this.#to.insertInto(table).values(batch).execute()
      }
    }
    const rewrites = this.#from
      .selectFrom('rewrites')
      .select('id')
      .where('attempt_id', '=', attempt.id)
    for (const { id } of await rewrites.execute()) await this.#rewrite(id)
  }

  async #rewrite(id: number): Promise<number> {
    const known = this.#ids.get(`rewrites ${id}`)
    if (known) return known
    const row = await this.#row('rewrites', id)
    const alike = this.#to
      .selectFrom('rewrites')
      .select('id')
      .where('recipe', '=', row.recipe)
      .where('number', '=', row.number)
    const twin = row.text
      ? await alike.where('text', '=', row.text).where('ms', '=', row.ms).executeTakeFirst()
      : undefined
    await this.#blob(row.text)
    return (
      twin?.id ??
      this.#insert('rewrites', id, {
        ...row,
        attempt_id: this.#ids.get(`attempts ${row.attempt_id}`) ?? null,
      })
    )
  }

  async #run(id: number): Promise<number> {
    const known = this.#ids.get(`runs ${id}`)
    if (known) return known
    const run = await this.#row('runs', id)
    const twin = await this.#to
      .selectFrom('runs')
      .select('id')
      .where('uuid', '=', run.uuid)
      .executeTakeFirst()
    if (twin) this.#ids.set(`runs ${id}`, twin.id)
    return twin?.id ?? this.#insert('runs', id, run)
  }

  /** False where the run has none. */
  async #experiments(id: number, run_id: number): Promise<boolean> {
    const from = this.#from
    const experiments = await from
      .selectFrom('experiments')
      .selectAll()
      .where('run_id', '=', id)
      .orderBy('id')
      .execute()
    for (const experiment of experiments) {
      const experiment_id = await this.#insert('experiments', experiment.id, {
        ...experiment,
        run_id,
      })
      for (const arm of await from
        .selectFrom('arms')
        .selectAll()
        .where('experiment_id', '=', experiment.id)
        .orderBy('id')
        .execute()) {
        const previous_id = this.#ids.get(`arms ${arm.previous_id}`) ?? null
        const arm_id = await this.#insert('arms', arm.id, { ...arm, experiment_id, previous_id })
        for (const cell of await from
          .selectFrom('cells')
          .selectAll()
          .where('arm_id', '=', arm.id)
          .orderBy('id')
          .execute()) {
          await this.#cell(cell, arm_id)
        }
      }
    }
    return experiments.length > 0
  }

  async #cell(cell: Selectable<Tables['cells']>, arm_id: number): Promise<void> {
    await this.#blob(cell.original)
    await this.tree(cell.hidden)
    const cell_id = await this.#insert('cells', cell.id, {
      ...cell,
      arm_id,
      sample_id: this.#idOf('samples', cell.sample_id),
    })
    const links = await this.#from
      .selectFrom('cell_trials')
      .selectAll()
      .where('cell_id', '=', cell.id)
      .execute()
    for (const batch of batches(
      links.map((link) => ({ ...link, cell_id, trial_id: this.#idOf('trials', link.trial_id) })),
    )) {
      await this.#to.insertInto('cell_trials').values(batch).execute()
    }
  }

  async #blob(...hashes: (string | null)[]): Promise<void> {
    for (const hash of hashes) {
      if (!hash || this.#blobs.has(hash)) continue
      await putBlob(this.#to, await getBlob(this.#from, hash), hash)
      this.#blobs.add(hash)
    }
  }

  #idOf(table: Numbered, id: number): number {
    return this.#ids.get(`${table} ${id}`) as number
  }

  async #row<Table extends Numbered>(table: Table, id: number): Promise<Selectable<Tables[Table]>> {
    const query = this.#from
      .selectFrom(table as Numbered)
      .selectAll()
      .where('id', '=', id)
    return (await query.executeTakeFirstOrThrow()) as unknown as Selectable<Tables[Table]>
  }

  async #insert<Table extends Numbered>(
    table: Table,
    old: number,
    row: Insertable<Tables[Table]>,
  ): Promise<number> {
    const values = { ...row, id: undefined } as Insertable<Tables[Numbered]>
    const { id } = await this.#to
      .insertInto(table as Numbered)
      .values(values)
      .returning('id')
      .executeTakeFirstOrThrow()
    this.#ids.set(`${table} ${old}`, id)
    return id
  }
}
