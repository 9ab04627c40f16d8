import { messageOf, SetupError, StartError } from '../../base/errors.ts'
import { overlay } from '../../base/files/tree.ts'
import type { Conditions, InfrastructureError, Spend, State } from '../../data/record.ts'
import type { OpenAgent } from '../../parts/agent/agent.ts'
import { countPassed } from '../../parts/grader/grade.ts'
import type { Recipe } from '../../parts/prompt/rewriter.ts'
import type { Throttle } from '../../parts/provider/throttle.ts'
import type { Sandbox } from '../../parts/sandbox/sandbox.ts'
import { AttemptLog, type Outcome } from '../../store/attempts.ts'
import { type AttemptLock, beginAttempt, TAKEN_OVER, TakenOver } from '../../store/ownership.ts'
import { assignRewrite, type StoredRewrite } from '../../store/rewrites.ts'
import type { Store } from '../../store/tables.ts'
import { storedWork } from '../../store/work.ts'
import {
  type AttemptFailure,
  type AttemptHooks,
  type AttemptRequest,
  type AttemptResult,
  CANCELLED,
  notStarted,
} from '../dispatch/executor.ts'
import { type Brief, briefFor } from '../prepare/briefing.ts'
import type { ReadyTrial } from '../prepare/prepared.ts'
import { collect } from './collect.ts'
import { obtainRewrite } from './rewriting.ts'
import { judge } from './score-trial.ts'
import { supervise } from './supervise.ts'

export interface AttemptContext extends Omit<AttemptRequest, 'trial'>, AttemptHooks {
  store: Store
  throttle: Throttle
  machine: Pick<Conditions, 'concurrency' | 'worker'>
}

/** One try at a trial, from its step on. Rejects only when the store fails. */
export async function attempt(trial: ReadyTrial, context: AttemptContext): Promise<AttemptResult> {
  const { store, runId, step, signal } = context
  store.requireRoom?.()
  const lock = await beginAttempt(store, { runId, trialId: trial.id, step }, signal).catch(
    (error) => {
      if (!signal.aborted) throw error
    },
  )
  if (!lock) return notStarted(CANCELLED)
  const either = new AbortController()
  const abort = () => either.abort(signal.reason)
  for (const one of [signal, lock.lost]) one.addEventListener('abort', abort)
  if (signal.aborted) abort()
  try {
    return await new Attempt(trial, lock, { ...context, signal: either.signal }).run()
  } finally {
    signal.removeEventListener('abort', abort)
    await lock.release()
  }
}

/** An infrastructure error, which ends an attempt. Any other error is the store's, and stops the run. */
class Discarded extends Error {
  readonly failure: AttemptFailure

  constructor(failure: AttemptFailure) {
    super(failure.message)
    this.failure = failure
  }
}

class Attempt {
  readonly #trial: ReadyTrial
  readonly #lock: AttemptLock
  readonly #context: AttemptContext
  readonly #log: AttemptLog
  readonly #result: AttemptResult = { costUsd: null, rewriteUsd: 0 }

  constructor(trial: ReadyTrial, lock: AttemptLock, context: AttemptContext) {
    this.#trial = trial
    this.#lock = lock
    this.#context = context
    this.#log = new AttemptLog(context.store.db, lock, trial.id)
  }

  async run(): Promise<AttemptResult> {
    try {
      await this.#steps()
      return this.#result
    } catch (error) {
      if (!(error instanceof Discarded || error instanceof TakenOver)) throw error
      const failure = error instanceof Discarded ? error.failure : TAKEN_OVER
      await this.#log.fail(failure)
      return { ...this.#result, failure }
    }
  }

  async #steps(): Promise<void> {
    const trial = this.#trial
    const {
      store: { db },
      signal,
    } = this.#context
    const { grading, inspection } = trial.cell
    const judges = Boolean(grading || inspection)
    const outcome =
      this.#lock.step === 'agent' ? await this.#runAgent(await this.#brief(), !judges) : undefined
    if (outcome && !judges) return
    if (!outcome) await this.#enter('metrics_collecting')
    const work = outcome ?? (await storedWork(db, trial.id))
    const judgement = await judge(trial, work, { db, signal, fresh: Boolean(outcome) }).catch(
      this.#blame('grader_error'),
    )
    await this.#log.saveJudgement(judgement)
    if (judgement.grade) this.#result.tests = countPassed(judgement.grade[1].results)
  }

  async #brief(): Promise<Brief> {
    const { arm, cell, number } = this.#trial
    const prompt = cell.recipe ? await this.#rewrite(cell.recipe) : this.#trial.prompt
    const brief = await briefFor(arm, cell, { prompt, number }).catch(
      this.#blame('transform_error'),
    )
    if (brief.prompt !== prompt) await this.#log.sent(brief.prompt)
    return brief
  }

  async #rewrite(recipe: Recipe): Promise<string> {
    const {
      store: { db },
      signal,
      freshSince,
    } = this.#context
    const { id: trialId, number } = this.#trial
    const { stored, made } = await obtainRewrite(recipe, number, {
      db,
      signal,
      trial: { trialId, attemptId: this.#lock.id, sinceRun: freshSince },
      onStart: () => this.#enter('transforming'),
    })
    this.#result.rewriteUsd = made?.costUsd ?? 0
    if (made?.text === null)
      this.#blame('transform_error')(made.hopeless ? new SetupError(made.fault) : made.fault)
    const { id, text } = stored as StoredRewrite
    await assignRewrite(db, trialId, id)
    if (made) await this.#context.store.sync?.()
    return text
  }

  /** `last` says that no grading follows. */
  async #runAgent(brief: Brief, last: boolean): Promise<Outcome> {
    const opened: { sandbox?: Sandbox; agent?: OpenAgent; started?: boolean } = {}
    let synced: Promise<void> | undefined
    try {
      const outcome = await this.#work(brief, opened).catch((error) => {
        if (error instanceof Discarded) throw error
        // Once running, an agent rejects with this only for what its provider said of the settings.
        const rejected =
          opened.started && error instanceof SetupError && !(error instanceof StartError)
        return this.#blame(rejected ? 'provider_error' : 'sandbox_error')(error)
      })
      // Before the clean-up, which can be slow: until this is stored, a kill loses the trial.
      await this.#log.saveOutcome(outcome, last)
      this.#result.ending = { termination: outcome.termination, agentMs: outcome.agentMs }
      synced = this.#context.store.sync?.()
      return outcome
    } finally {
      // A sandbox that won't go away is found by the next run, and must not cost this trial.
      await Promise.allSettled([synced, opened.agent?.close?.(), opened.sandbox?.close()])
    }
  }

  async #work(
    brief: Brief,
    opened: { sandbox?: Sandbox; agent?: OpenAgent; started?: boolean },
  ): Promise<Outcome> {
    const trial = this.#trial
    const { arm, cell } = trial
    const { signal, throttle, machine, onCost } = this.#context
    const { sandboxes, task, agentFiles } = cell
    await this.#enter('sandbox_prep')
    const sandbox = await sandboxes.create(
      {
        workspace: overlay(brief.workspace, agentFiles.workspace),
        support: agentFiles.support,
        hide: arm.cells.map((other) => other.task.folder),
        mounts: arm.agent.needs?.mounts,
      },
      signal,
    )
    opened.sandbox = sandbox
    opened.agent = await arm.agent.open({ sandbox, sandboxes, network: task.network, task })
    await this.#enter('agent_running', {
      agentVersion: sandbox.programVersion ?? sandboxes.program?.version ?? null,
      sandboxReused: sandbox.reused ?? false,
      inputHash: brief.inputHash,
      viewpoint: brief.viewpoint,
      ...machine,
    })
    opened.started = true
    const onSpend = ({ costUsd }: Spend) => {
      this.#result.costUsd = costUsd
      if (costUsd !== null) onCost(costUsd)
    }
    const briefed = { ...trial, prompt: brief.prompt }
    const { termination, ...end } = await supervise(opened.agent, sandbox, briefed, this.#log, {
      cancel: signal,
      throttle,
      onSpend,
    })
    if (termination === 'provider_error') {
      throw new Discarded({
        termination,
        message: end.detail ?? 'The provider failed.',
        retryAfterMs: end.retryAfterMs,
      })
    }
    const [outcome] = await Promise.all([
      collect(sandbox, trial, brief.workspace, { ...end, termination }),
      this.#enter('metrics_collecting').catch(() => {}),
    ])
    return outcome
  }

  #enter(state: State, conditions?: Conditions): Promise<void> {
    this.#context.onState(state)
    return this.#log.enter(state, conditions)
  }

  #blame(termination: InfrastructureError) {
    return (error: unknown): never => {
      if (this.#context.signal.aborted)
        throw new Discarded(this.#lock.lost.aborted ? TAKEN_OVER : CANCELLED)
      const message = this.#trial.arm.redactor.text(messageOf(error))
      throw new Discarded({ termination, message, hopeless: error instanceof SetupError })
    }
  }
}
