import { inspect } from 'node:util'
import type { RunnerTask, RunnerTestSuite } from 'vitest'
import type { DeclaredArm, PromptFunction } from '../arm/options.ts'
import type { CollectedArm, EngineCalls } from '../protocol.ts'
import type { TrialRecord } from '../record.ts'
import { engine, plainError } from './channel.ts'
import { type Declared, isSelected } from './declare.ts'

export interface ArmEntry extends Declared {
  data: DeclaredArm
  prompt: PromptFunction | undefined
  /** Set once its trials have been collected. */
  result?: CollectedArm
  /** Fetched for the first gate that runs after that. */
  records?: TrialRecord[]
}

type Checked = Awaited<ReturnType<EngineCalls['check']>>[number]

// A worker holds one file, so this is that file's.
const experiments = new Map<RunnerTestSuite, DeclaredExperiment>()
let fileCheck: Promise<Map<ArmEntry, string[][] | undefined>> | undefined

/** The worker's side of an experiment: what was declared in it, and what came of that. */
export class DeclaredExperiment {
  readonly arms: ArmEntry[] = []
  readonly gates: Declared[] = []
  readonly #suite: RunnerTestSuite
  #planned: Promise<void> | undefined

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

  addArm(arm: ArmEntry): void {
    if (this.arms.some(({ name }) => name === arm.name)) {
      throw new Error(`Experiment "${this.name}" has two arms named "${arm.name}". Rename one.`)
    }
    this.arms.push(arm)
  }

  /** The first test to run plans for all, so that the arms can take turns. */
  plan(): Promise<void> {
    this.#planned ??= this.#plan()
    return this.#planned
  }

  async collect(arm: ArmEntry): Promise<CollectedArm> {
    await this.plan()
    arm.result ??= await engine().collect(this.name, arm.name).catch(rethrow)
    return arm.result
  }

  async #plan(): Promise<void> {
    fileCheck ??= checkFile()
    const prompts = await fileCheck
    // Vitest collects a nested `describe` after its later siblings.
    const written = testsIn(this.#suite)
    const arms = this.arms
      .filter((arm) => prompts.has(arm))
      .sort((a, b) => written.indexOf(a.test) - written.indexOf(b.test))
    await engine()
      .plan({
        name: this.name,
        file: this.#suite.file.name,
        arms: arms.map((arm) => ({ ...arm.data, prompts: prompts.get(arm) })),
        absentArms: this.arms.filter((arm) => !prompts.has(arm)).map(({ name }) => name),
        gates: this.gates.map(({ name }) => name),
      })
      .catch(rethrow)
  }
}

function testsIn({ tasks }: RunnerTestSuite): RunnerTask[] {
  return tasks.flatMap((task) => (task.type === 'suite' ? testsIn(task) : task))
}

/** Checks every selected arm of the file, and resolves its prompts, before any of them runs. */
async function checkFile(): Promise<Map<ArmEntry, string[][] | undefined>> {
  const arms = DeclaredExperiment.allArms().filter(isSelected)
  const checked = await engine()
    .check(arms.map(({ data }) => data))
    .catch(rethrow)
  const prompts = new Map<ArmEntry, string[][] | undefined>()
  for (const [index, arm] of arms.entries()) {
    prompts.set(arm, await promptsOf(arm, checked[index] as Checked))
  }
  return prompts
}

async function promptsOf({ name, prompt }: ArmEntry, { n, specs }: Checked) {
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
