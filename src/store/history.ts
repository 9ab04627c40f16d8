import type { ArmDescription } from '../data/profile.ts'
import type { SandboxModuleSetting } from '../parts/sandbox/schema.ts'
import type { StoredTrial } from './stored-trial.ts'
import type { Database } from './tables.ts'
import { readTrials } from './trials.ts'

export interface Wanted {
  fingerprint: string
  task: string
  file: string
  experiment: string
  arm: string
  agent: string
}

/** Earlier trials to go by. */
export interface Precedent {
  /** They have the same run fingerprint. Otherwise they are only of the same agent and task. */
  same: boolean
  trials: StoredTrial[]
}

// One sample of drawn tasks may hold a single trial, so older ones are added up to this.
const ENOUGH_TRIALS = 5

/** The newest trials of the same fingerprint, else of the arm as it was, else of its agent. */
export async function precedentFor(db: Database, wanted: Wanted): Promise<Precedent | undefined> {
  const cells = await db
    .selectFrom('cells')
    .innerJoin('samples', 'samples.id', 'cells.sample_id')
    .innerJoin('arms', 'arms.id', 'cells.arm_id')
    .innerJoin('experiments', 'experiments.id', 'arms.experiment_id')
    .selectAll('cells')
    .select(['fingerprint', 'description', 'file', 'arms.name as arm'])
    .select('experiments.name as experiment')
    .where((eb) => eb('fingerprint', '=', wanted.fingerprint).or('task', '=', wanted.task))
    .orderBy('cells.id', 'desc')
    .execute()
  const same = cells.filter(({ fingerprint }) => fingerprint === wanted.fingerprint)
  const alike = cells.filter(
    ({ description }) => (JSON.parse(description) as ArmDescription).agent === wanted.agent,
  )
  const own = alike.filter((cell) =>
    (['file', 'experiment', 'arm'] as const).every((key) => cell[key] === wanted[key]),
  )
  for (const kin of [same, own, alike]) {
    const trials = new Map<string, StoredTrial>()
    // Each rerun adds a cell for the same trials.
    const seen = new Set<string>()
    for (const cell of kin) {
      const key = `${cell.sample_id} ${cell.n}`
      if (trials.size >= ENOUGH_TRIALS || seen.has(key)) continue
      for (const trial of await readTrials(db, cell)) {
        const { id, agentMs } = trial.figures
        if (agentMs !== null && !trials.has(id)) trials.set(id, trial)
      }
      if (trials.size > 0) seen.add(key)
    }
    if (trials.size > 0) return { same: kin === same, trials: [...trials.values()] }
  }
  return undefined
}

/** One version of an arm on one task. */
export interface StoredSample {
  file: string
  experiment: string
  arm: string
  task: string
  /** The sandbox that it ran in: a name, or the arm's module with its options. */
  sandbox: string | SandboxModuleSetting
  scripted: boolean
  /** The start of the last run that showed it. */
  lastRun: string
  /** A later run showed other trials under the same names. */
  superseded: boolean
  trials: StoredTrial[]
}

/** Every sample that an arm has had, at its largest n. With `runId`, those of that run. */
export async function samplesShown(db: Database, runId?: number): Promise<StoredSample[]> {
  const cells = await db
    .selectFrom('cells')
    .innerJoin('arms', 'arms.id', 'cells.arm_id')
    .innerJoin('experiments', 'experiments.id', 'arms.experiment_id')
    .innerJoin('runs', 'runs.id', 'experiments.run_id')
    .selectAll('cells')
    .select([
      'file',
      'description',
      'experiments.name as experiment',
      'arms.name as arm',
      'started_at',
    ])
    .$if(runId !== undefined, (query) => query.where('run_id', '=', runId ?? 0))
    .orderBy('cells.id')
    .execute()
  const nameOf = ({ file, experiment, arm, task }: (typeof cells)[number]) =>
    JSON.stringify([file, experiment, arm, task])
  const current = new Map(cells.map((cell) => [nameOf(cell), cell.sample_id]))
  const largest = new Map<string, (typeof cells)[number]>()
  for (const cell of cells) {
    const key = `${nameOf(cell)} ${cell.sample_id}`
    if (cell.n >= (largest.get(key)?.n ?? 0)) largest.set(key, cell)
  }
  const samples: StoredSample[] = []
  for (const cell of largest.values()) {
    const { file, experiment, arm, task, started_at: lastRun } = cell
    const { scripted, ...description } = JSON.parse(cell.description) as ArmDescription
    const own = description.settings.sandbox
    const sandbox = own instanceof Object ? (own as SandboxModuleSetting) : description.sandbox
    const superseded = current.get(nameOf(cell)) !== cell.sample_id
    const trials = await readTrials(db, cell)
    samples.push({ file, experiment, arm, task, sandbox, scripted, lastRun, superseded, trials })
  }
  return samples
}
