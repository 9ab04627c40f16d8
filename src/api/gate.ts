import { expect, type TestContext } from 'vitest'
import { messageOf } from '../errors.ts'
import type { GateResult } from '../record.ts'
import { Evidence, unpack } from './arm.ts'
import { engine } from './channel.ts'
import { type Chainable, chainable, type Declared, declareTest, isSelected } from './declare.ts'
import { DeclaredExperiment } from './experiment.ts'

/** Declares an assertion on arms' results. It is one Vitest test, and sets the exit code. */
export type DeclareGate = (name: string, assertions: () => unknown) => void

export const gate: Chainable<DeclareGate> = chainable<DeclareGate>(
  (flags) => (name, assertions) => {
    if (typeof assertions !== 'function') throw new Error('gate() takes a name and a function.')
    const declared = declareTest('gate()', name, flags, (context) =>
      runGate(declared, assertions, context),
    )
    DeclaredExperiment.of(declared).gates.push(declared)
  },
)

async function runGate(gate: Declared, assertions: () => unknown, context: TestContext) {
  const experiment = DeclaredExperiment.of(gate)
  await gather(experiment)

  const evidence = new Evidence()
  let failure: { error: unknown } | undefined
  Evidence.current = evidence
  try {
    if ((await assertions()) === false) throw new Error('The gate returned false.')
  } catch (error) {
    failure = { error }
  } finally {
    Evidence.current = undefined
  }
  if (!failure && !evidence.read && expect.getState().assertionCalls === 0) {
    evidence.undecidable = 'This gate could never fail: it asserts nothing.'
  }
  if (evidence.undecidable) failure ??= { error: new Error(evidence.undecidable) }
  // `expect.soft` fails the test without throwing.
  const problem: unknown = failure ? failure.error : gate.test.result?.errors?.[0]?.message

  const { warnings, filtered, findings } = evidence
  const record = (status: GateResult['status'], message: string | null) =>
    engine().recordGate(experiment.name, experiment.gates.indexOf(gate), {
      name: gate.name,
      status,
      message,
      warnings,
    })
  if (filtered) {
    await record('not_evaluated', filtered)
    context.skip(`not evaluated: ${filtered}`)
  }
  if (failure || problem) await record('failed', messageOf(problem))
  else await record('passed', findings.join(' ') || null)
  for (const warning of warnings) await context.annotate(warning, 'warning')
  if (failure) throw failure.error
}

/** Matchers and `arm.trials` are synchronous, so all that a gate could read must be here beforehand. */
async function gather(experiment: DeclaredExperiment): Promise<void> {
  await experiment.plan()
  for (const arm of experiment.arms.filter(isSelected)) await experiment.collect(arm)
  for (const arm of DeclaredExperiment.allArms()) {
    if (!arm.result || arm.records) continue
    const packed = await engine().records(DeclaredExperiment.of(arm).name, arm.name)
    arm.records = packed.map(unpack)
  }
}
