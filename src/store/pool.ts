import { SetupError } from '../base/errors.ts'
import { plural } from '../base/units.ts'
import { sameTests } from '../data/grade-fingerprint.ts'
import { counts } from '../data/record.ts'
import { readFailures } from './failures.ts'
import { readRun, type StoredArm, type StoredExperiment, type StoredRun } from './read.ts'
import type { Database } from './tables.ts'

interface Sighting {
  run: StoredRun
  arm: StoredArm
}

/** Several runs as one, with each trial once. `pattern` picks arms by their full names. */
export async function poolRuns(db: Database, ids: number[], pattern?: RegExp): Promise<StoredRun> {
  const runs: StoredRun[] = []
  for (const id of [...new Set(ids)].sort((a, b) => a - b)) runs.push(await readRun(db, id))
  const all = runs.flatMap((run) => run.experiments.map((experiment) => ({ run, experiment })))
  const keyOf = ({ file, name }: StoredExperiment) => JSON.stringify([file, name])
  const experiments: StoredExperiment[] = []
  for (const [key, last] of new Map(all.map(({ experiment }) => [keyOf(experiment), experiment]))) {
    const sightings = all
      .filter(({ experiment }) => keyOf(experiment) === key)
      .flatMap(({ run, experiment }) => experiment.arms.map((arm) => ({ run, arm })))
      .filter(({ arm }) => !arm.preview && (pattern?.test(`${last.name} ${arm.name}`) ?? true))
    const names = [...new Set(sightings.map(({ arm }) => arm.name))]
    const arms = names.map((name) =>
      poolArm(
        last.name,
        sightings.filter(({ arm }) => arm.name === name),
      ),
    )
    const failures = []
    for (const arm of arms) {
      for (const { name: task, gradedBy } of arm.tasks) {
        const own = arm.trials.filter(({ figures }) => figures.task === task)
        failures.push(
          ...(await readFailures(db, arm.name, { task, grade_fingerprint: gradedBy }, own)),
        )
      }
    }
    const comparisons = last.comparisons.filter(({ pairs }) =>
      pairs.flat().every((name) => names.includes(name)),
    )
    if (arms.length > 0) {
      experiments.push({
        ...last,
        arms,
        comparisons,
        failures,
        gates: [],
        tallies: [],
        prompts: [],
        previous: [],
      })
    }
  }
  const [first, last] = [runs[0], runs.at(-1)]
  if (!first || !last || experiments.length === 0)
    throw new SetupError('No arm of those runs fits. Check the name pattern.')
  const id = runs.map((run) => run.id).join('+')
  return {
    id,
    startedAt: first.startedAt,
    endedAt: last.endedAt,
    complete: true,
    budget: null,
    experiments,
  }
}

function poolArm(experiment: string, sightings: Sighting[]): StoredArm {
  const { arm: last } = sightings.at(-1) as Sighting
  const refuse = (fault: string) => {
    throw new SetupError(
      `Arm "${last.name}" of "${experiment}" can't be pooled: ${fault} Leave out a run, or pick other arms with -t.`,
    )
  }
  if (sightings.some(({ arm }) => arm.stopEarly))
    refuse('it stopped on its results, so its trials lean one way.')
  const cells = sightings.flatMap(({ run, arm }) =>
    arm.tasks.map((task) => ({ run: run.id.slice(0, 8), task })),
  )
  const byTask = new Map(cells.map((cell) => [cell.task.name, cell]))
  for (const { run, task } of cells) {
    const other = byTask.get(task.name) as (typeof cells)[number]
    const differ = `its fingerprints on ${task.name} differ between runs ${run} and ${other.run}`
    if (task.fingerprint !== other.task.fingerprint) {
      refuse(
        `${differ}: the agent met other conditions. "npx trials diff ${run} ${other.run}" shows how.`,
      )
    }
    if (task.gradedBy === other.task.gradedBy) continue
    const same = sameTests(task.gradedBy, other.task.gradedBy)
    refuse(
      `${differ}: ${same ? 'their graders differed in version or settings' : 'they had other hidden tests'}.`,
    )
  }
  const started = sightings
    .flatMap(({ arm }) => arm.trials)
    .filter(({ figures }) => counts(figures) || figures.discarded.length > 0)
  const trials = [...new Map(started.map((trial) => [trial.figures.id, trial])).values()]
  const tasks = [...byTask.values()].map(({ task }) => ({
    ...task,
    n: trials.filter(({ figures }) => figures.task === task.name).length,
    seenAtN: null,
  }))
  const note = `Pooled from ${plural(new Set(sightings.map(({ run }) => run)).size, 'run')}, with each trial once. Choosing or adding runs by their results makes chance look like a finding.`
  return { ...last, tasks, trials, notes: [...last.notes, note] }
}
