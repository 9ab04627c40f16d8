import { setTimeout } from 'node:timers/promises'
import { tally } from '../grader/grade.ts'
import { MAX_RETRY_AFTER_MS } from '../model/model.ts'
import type { GateResult } from '../record.ts'
import { readArm, type StoredArm } from '../store/read.ts'
import { saveGates } from '../store/runs.ts'
import type { Step } from '../store/tables.ts'
import { type AttemptContext, type AttemptFailure, attempt } from './attempt.ts'
import type { Plan, PlannedTrial } from './plan.ts'
import { Pace, type Position, type Progress } from './progress.ts'

const ATTEMPTS = 3
// A provider that is down stays down for a while. Going on would only wear out the other trials.
const FAILURES_IN_A_ROW_TO_STOP = 3 * ATTEMPTS
const FIRST_BACKOFF_MS = 500
const MAX_BACKOFF_MS = 8000

export interface ExperimentContext extends Omit<AttemptContext, 'onState'> {
  onProgress(progress: Progress): void
}

interface ArmStanding {
  /** Its trials that have not had their turn. */
  waiting: number
  failuresInARow: number
  lastFailure?: AttemptFailure
  stopped: boolean
}

/** Works through an experiment's plan, one trial at a time. */
export class Experiment {
  readonly #plan: Plan
  readonly #context: ExperimentContext
  readonly #queue: PlannedTrial[]
  readonly #arms = new Map<string, ArmStanding>()
  readonly #pace = new Pace()
  #turns = 0
  #counted = 0

  constructor(plan: Plan, context: ExperimentContext) {
    this.#plan = plan
    this.#context = context
    this.#queue = plan.trials.filter(({ step }) => step)
    for (const trial of plan.trials) {
      if (trial.agentMs !== null) this.#pace.observe(kindOf(trial, 'agent'), trial.agentMs)
      if (!trial.step) continue
      this.#pace.expect(kindOf(trial, trial.step))
      this.#standing(trial.arm.name).waiting++
    }
    const toRun = this.#queue.filter(({ step }) => step === 'agent').length
    const toGrade = this.#queue.length - toRun
    const reused = plan.trials.length - toRun
    context.onProgress({ type: 'planned', experiment: plan.name, toRun, toGrade, reused })
  }

  get id(): number {
    return this.#plan.id
  }

  /** Every planned trial counts. */
  get complete(): boolean {
    return this.#counted === this.#queue.length
  }

  /**
   * Runs the plan, other arms' trials included, until this arm has none waiting. Resolves with
   * the last infrastructure error that it met, if any.
   */
  async collect(name: string): Promise<AttemptFailure | undefined> {
    const standing = this.#standing(name)
    while (standing.waiting > 0 && !this.#context.signal.aborted) {
      const trial = this.#queue[this.#turns] as PlannedTrial
      const step = trial.step as Step
      const arm = this.#standing(trial.arm.name)
      // Grading costs nothing, so it goes on in an arm that was stopped.
      if (!arm.stopped || step !== 'agent') await this.#run(trial, step, arm)
      else this.#pace.expect(kindOf(trial, step), -1)
      arm.waiting--
      this.#turns++
    }
    return standing.lastFailure
  }

  read(name: string): Promise<StoredArm> {
    return readArm(this.#context.db, this.#plan.armIds.get(name) as number)
  }

  async recordGate(index: number, result: GateResult): Promise<void> {
    this.#plan.gates[index] = result
    await saveGates(this.#context.db, this.#plan.id, this.#plan.gates)
  }

  async #run(trial: PlannedTrial, firstStep: Step, arm: ArmStanding): Promise<void> {
    const { signal, onProgress } = this.#context
    const position = (done: number): Position => ({
      arm: trial.arm.name,
      task: trial.arm.cells.length > 1 ? trial.cell.task.name : null,
      number: trial.number,
      done,
      total: this.#queue.length,
      leftMs: this.#pace.leftMs,
    })
    const kind = kindOf(trial, firstStep)
    let step = firstStep
    let ending = null

    for (let tries = 1; ; tries++) {
      const start = performance.now()
      const { outcome, grade, failure } = await attempt(trial, step, {
        ...this.#context,
        onState: (state) => onProgress({ type: 'state', state, ...position(this.#turns) }),
      })
      if (outcome) {
        step = 'grade'
        ending = { termination: outcome.termination, agentMs: outcome.agentMs }
      }
      if (!failure) {
        arm.failuresInARow = 0
        this.#counted++
        this.#pace.expect(kind, -1)
        this.#pace.observe(kind, performance.now() - start)
        const tests = grade ? tally(grade.results) : null
        return onProgress({ type: 'counted', ending, tests, ...position(this.#turns + 1) })
      }

      arm.lastFailure = failure
      arm.failuresInARow++
      arm.stopped ||= failure.hopeless || arm.failuresInARow >= FAILURES_IN_A_ROW_TO_STOP
      const retrying = tries < ATTEMPTS && !failure.hopeless && !signal.aborted
      const { termination, message } = failure
      const done = this.#turns + (retrying ? 0 : 1)
      const retryInMs = retrying ? backoffMs(failure, arm.failuresInARow) : null
      onProgress({ type: 'discarded', termination, message, retryInMs, ...position(done) })
      if (retryInMs) await pause(retryInMs, signal)
      if (!retrying || signal.aborted) return this.#pace.expect(kind, -1)
    }
  }

  #standing(name: string): ArmStanding {
    const standing = this.#arms.get(name) ?? { waiting: 0, failuresInARow: 0, stopped: false }
    this.#arms.set(name, standing)
    return standing
  }
}

function kindOf({ arm, cell }: PlannedTrial, step: Step): string {
  return JSON.stringify([arm.name, cell.task.name, step === 'agent'])
}

function backoffMs({ termination, retryAfterMs }: AttemptFailure, failuresInARow: number): number {
  if (termination !== 'provider_error') return 0
  if (retryAfterMs !== undefined) return Math.min(retryAfterMs, MAX_RETRY_AFTER_MS)
  return Math.min(FIRST_BACKOFF_MS * 2 ** (failuresInARow - 1), MAX_BACKOFF_MS)
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return setTimeout(ms, undefined, { signal }).catch(() => {})
}
