import { inspect } from 'node:util'
import type { RunnerTask, RunnerTestCase, RunnerTestSuite, TestContext } from 'vitest'
import type { RehearsedGate } from '../../analysis/gate/foresee.ts'
import type { Comparison } from '../../analysis/summary/comparison.ts'
import type { Forecast } from '../../analysis/summary/forecast.ts'
import { messageOf } from '../../base/errors.ts'
import type { DeclaredComparison } from '../../data/comparison.ts'
import type { On } from '../../data/metrics.ts'
import type { OwnValues, TrialRecord } from '../../data/record.ts'
import type { GateQuestion } from '../../engine/plan/draw-rule.ts'
import type { GateStop } from '../../engine/plan/stopping.ts'
import type { CheckReply, CollectReply } from '../protocol.ts'
import { engine, plainError } from './channel.ts'
import { checkMaterial, countTallies, type TallyEntry } from './counting.ts'
import { type Declared, isSelected } from './declare.ts'
import type { ArmEntry, GateEntry } from './entries.ts'
import { metricsOf, ownValuesOf, scoredMetrics } from './metrics.ts'
import type { ArmOptions } from './options.ts'
import { recordsOf } from './records.ts'
import { rehearsalOf } from './rehearsal.ts'

// A worker holds one file, so this is that file's.
const experiments = new Map<RunnerTestSuite, DeclaredExperiment>()
let fileCheck: Promise<Map<ArmEntry, string[][] | undefined>> | undefined

/** The worker's side of an experiment: what was declared in it, and what came of that. */
export class DeclaredExperiment {
  readonly arms: ArmEntry[] = []
  readonly gates: GateEntry[] = []
  readonly comparisons: DeclaredComparison[] = []
  readonly tallies: TallyEntry[] = []
  /** What the comparisons came to. Fetched with the arms' records. */
  results: Comparison[] | undefined
  readonly #suite: RunnerTestSuite
  #planned: Promise<Forecast | undefined> | undefined

  private constructor(suite: RunnerTestSuite) {
    this.#suite = suite
  }

  static of({ experiment: suite }: Declared): DeclaredExperiment {
    const known = experiments.get(suite)
    if (known) return known
    if ([...experiments.keys()].some(({ name }) => name === suite.name)) {
      throw new Error(`This file has two experiments named "${suite.name}". Rename one.`)
    }
    const experiment = new DeclaredExperiment(suite)
    experiments.set(suite, experiment)
    return experiment
  }

  static allArms(): ArmEntry[] {
    return [...experiments.values()].flatMap(({ arms }) => arms)
  }

  get name(): string {
    return this.#suite.name
  }

  /** An arm that this run leaves out, and whose scorers are therefore never loaded. */
  get unloadedArm(): ArmEntry | undefined {
    return this.arms.find((arm) => !isSelected(arm) && Object(arm.data.options).scorers)
  }

  addArm(arm: ArmEntry): void {
    if (this.arms.some(({ name }) => name === arm.name)) {
      throw new Error(`Experiment "${this.name}" has two arms named "${arm.name}". Rename one.`)
    }
    this.arms.push(arm)
  }

  /** The first test to run plans for all, so that the arms can take turns. A dry run ends here. */
  async start(test: RunnerTestCase, context: TestContext): Promise<void> {
    const first = !this.#planned
    this.#planned ??= this.#plan()
    const forecast = await this.#planned
    if (!forecast) return
    if (first && forecast.arms.length > 0) test.meta.forecast = forecast
    context.skip()
  }

  async collect(arm: ArmEntry): Promise<CollectReply> {
    arm.result ??= await this.#collect(arm).catch(rethrow)
    return arm.result
  }

  /** Fetched once. */
  async recordsOf(arm: ArmEntry): Promise<TrialRecord[]> {
    if (arm.records) return arm.records
    const records: TrialRecord[] = []
    for await (const record of recordsOf(this.name, arm.name, false)) records.push(record)
    arm.records = records
    return records
  }

  async saveTallies(): Promise<void> {
    const results = this.tallies.flatMap(({ result }) => result ?? [])
    if (results.length > 0) await engine().saveTallies(this.name, results)
  }

  async #collect(arm: ArmEntry): Promise<CollectReply> {
    const collected = await this.#withOwnValues(arm, await engine().collect(this.name, arm.name))
    if (collected.summary.shard) return collected
    const whole = !collected.shortfall && !collected.summary.preview
    for (const entry of this.tallies.filter((tally) => tally.arm === arm)) {
      await countTallies(entry, await this.recordsOf(arm), whole)
      await this.saveTallies()
    }
    return collected
  }

  async #withOwnValues({ name }: ArmEntry, collected: CollectReply): Promise<CollectReply> {
    if (metricsOf(this.#suite).every(({ behaviour }) => behaviour)) return collected
    const values: Record<string, OwnValues> = {}
    for await (const trial of recordsOf(this.name, name, true)) {
      values[trial.id] = await ownValuesOf(trial, this.#suite).catch((error) => {
        throw new Error(`Arm "${name}": ${messageOf(error)}\nIts trials are stored.`)
      })
    }
    return { ...collected, summary: await engine().saveOwn(this.name, name, values) }
  }

  async #plan(): Promise<Forecast | undefined> {
    fileCheck ??= checkFile()
    const prompts = await fileCheck
    // Vitest collects a nested `describe` after its later siblings.
    const written = testsIn(this.#suite)
    const arms = this.arms
      .filter((arm) => prompts.has(arm))
      .sort((a, b) => written.indexOf(a.test) - written.indexOf(b.test))
    return engine()
      .plan({
        name: this.name,
        file: this.#suite.file.name,
        arms: arms.map((arm) => ({ ...arm.data, prompts: prompts.get(arm) })),
        absentArms: this.arms.filter((arm) => !prompts.has(arm)).map(({ name }) => name),
        gates: this.gates.map(({ name, advisory }) => ({ name, advisory })),
        comparisons: this.comparisons,
        metrics: metricsOf(this.#suite),
        hasUnloadedScorers: Boolean(this.unloadedArm),
        gateStops: this.#gateStops(),
        gateQuestions: this.#gateQuestions(),
      })
      .catch(rethrow)
  }

  /** What the gates that can fail the run will ask of its pairs of arms. */
  #gateQuestions(): GateQuestion[] {
    const gates = [...experiments.values()].flatMap((one) => one.gates)
    return gates
      .filter((gate) => !gate.advisory && isSelected(gate))
      .flatMap((gate): GateQuestion[] => {
        const { demands, cutShort } = rehearsalOf(gate)
        const seen = demands
          .filter((demand) => demand.arms[0]?.experiment === this.name)
          .flatMap(({ on, options, negated, contrasts }) => {
            const { margin, withinMs } = Object(options)
            const asked = { on: on as On, withinMs, margin: negated ? undefined : margin }
            return contrasts.map(({ arms }) => ({ ...asked, arms }))
          })
        // A win may be asked for in the part that was not rehearsed.
        const hidden = cutShort && /toBeat/.test(String(gate.assertions))
        return [...seen, ...(hidden ? this.comparisons.map(({ arms }) => ({ arms })) : [])]
      })
  }

  #gateStops(): GateStop[] {
    return this.gates
      .filter((gate) => gate.stopEarly && isSelected(gate))
      .flatMap((gate) =>
        rehearsalOf(gate).demands.flatMap(({ on, options, negated, arms }) =>
          arms.map(({ name }) => ({ ...Object(options), on, negated, gate: gate.name, arm: name })),
        ),
      )
  }
}

/** Rehearses the selected gates. Where a filter picked no arm of an experiment, it gets theirs. */
async function rehearseGates(): Promise<RehearsedGate[]> {
  const all = [...experiments.values()]
  const unselected = all.filter(({ arms }) => !arms.some(isSelected))
  const gates = all.flatMap((one) => one.gates).filter(isSelected)
  for (const gate of gates) {
    const rehearsal = rehearsalOf(gate)
    await rehearsal.done
    const { arms: needed } = rehearsal
    if (rehearsal.cutShort) for (const arm of DeclaredExperiment.of(gate).arms) needed.add(arm)
    for (const { arms, comparisons } of unselected) {
      const names = arms.filter((arm) => needed.has(arm)).map(({ name }) => name)
      // A comparison that stops early runs all of its arms or none.
      const beside = comparisons
        .flatMap(({ pairs, options, race }) =>
          race || Object(options).stopEarly ? [pairs.flat()] : [],
        )
        .filter((together) => together.some((name) => names.includes(name)))
      const wanted = [...names, ...beside.flat()]
      for (const arm of arms) arm.neededByGate ||= !arm.skipped && wanted.includes(arm.name)
    }
  }
  return gates.map((gate) => rehearsalOf(gate).data)
}

function testsIn({ tasks }: RunnerTestSuite): RunnerTask[] {
  return tasks.flatMap((task) => (task.type === 'suite' ? testsIn(task) : task))
}

/** Checks every selected arm of the file, and resolves its prompts, before any of them runs. */
async function checkFile(): Promise<Map<ArmEntry, string[][] | undefined>> {
  const gates = await rehearseGates()
  const arms = DeclaredExperiment.allArms().filter(isSelected)
  const declarations = [...experiments].map(([suite, { arms, comparisons, unloadedArm }]) => ({
    file: suite.file.name,
    arms: arms.filter(isSelected).map(({ data }) => data),
    comparisons,
    metrics: metricsOf(suite),
    hasUnloadedScorers: Boolean(unloadedArm),
  }))
  const checked = await engine().check(declarations, gates).catch(rethrow)
  const prompts = new Map<ArmEntry, string[][] | undefined>()
  for (const [index, arm] of arms.entries()) {
    const own = checked[index] as CheckReply
    scoredMetrics.set(arm.experiment, own.scored)
    const texts = await promptsOf(arm, own)
    const { prompt, viewpoints = [] } = arm.data.options as ArmOptions
    const asked =
      texts?.flat() ??
      (typeof prompt === 'string' ? [prompt] : own.specs.flatMap((spec) => spec ?? []))
    arm.material = { prompts: [...new Set(asked), ...viewpoints], files: own.files }
    prompts.set(arm, texts)
  }
  for (const entry of [...experiments.values()].flatMap(({ tallies }) => tallies)) {
    if (!prompts.has(entry.arm)) continue
    try {
      checkMaterial(entry)
    } catch (error) {
      throw plainError(`${messageOf(error)} No trial of this file was started.`)
    }
    for (const merge of entry.merges) {
      if ('summarizer' in merge) await engine().checkSummarizer(merge.summarizer).catch(rethrow)
    }
  }
  return prompts
}

async function promptsOf({ name, prompt }: ArmEntry, { n, specs }: CheckReply) {
  if (!prompt) return undefined
  const byTask: string[][] = []
  for (const spec of specs) {
    const texts: string[] = []
    for (let number = 1; number <= n; number++) {
      const text: unknown = await prompt(spec ?? '', { number })
      if (typeof text !== 'string' || !text) {
        throw plainError(
          `Arm "${name}": its prompt function gave ${inspect(text)} for trial ${number}. It must return text.`,
        )
      }
      texts.push(text)
    }
    byTask.push(texts)
  }
  return byTask
}

function rethrow(error: unknown): never {
  throw plainError(error)
}
