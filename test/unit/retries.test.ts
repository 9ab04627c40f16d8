import { expect, onTestFinished, test, vi } from 'vitest'
import { Preparer } from '../../src/engine/prepare/prepare.ts'
import { SandboxError } from '../../src/parts/sandbox/sandbox.ts'
import { AttemptLog } from '../../src/store/attempts.ts'
import { runTrial } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { answerTask, SOLVE } from '../support/project.ts'

/** Runs one trial, while the sandboxes at these places in line (from 1) fail to start. */
async function runWithFailures(root, failing) {
  const asked = []
  const { prepare } = Preparer.prototype
  const spy = vi.spyOn(Preparer.prototype, 'prepare').mockImplementation(async function (arms) {
    const prepared = await prepare.call(this, arms)
    const [{ sandboxes, grading }] = prepared[0].cells
    await grading.confirm()
    for (const [who, own] of Object.entries({
      agent: sandboxes,
      grader: grading.tests.sandboxes,
    })) {
      const { create } = own
      own.create = async (contents) => {
        if (failing.includes(asked.push(who))) throw new SandboxError('No space left on device')
        return create(contents)
      }
    }
    return prepared
  })
  try {
    return { asked, trial: await runTrial(root, { agent: { kind: 'command', run: SOLVE } }) }
  } finally {
    spy.mockRestore()
  }
}

test('retries from the step that failed, so a grader’s trouble reruns no agent', async () => {
  const { asked, trial } = await runWithFailures(folder(answerTask()), [1, 3])
  expect(asked).toEqual(['agent', 'agent', 'grader', 'grader'])
  expect(trial).toMatchObject({
    termination: 'completed',
    testsPassed: true,
    attempts: 3,
    discarded: [{ termination: 'sandbox_error' }, { termination: 'grader_error' }],
  })
})

test('keeps an ungraded trial out of the count, and grades it in the next run', async () => {
  const root = folder(answerTask())
  const first = await runWithFailures(root, [2, 3, 4])
  expect(first.trial).toMatchObject({ termination: 'grader_error', testsPassed: null, attempts: 3 })
  const second = await runWithFailures(root, [])
  expect(second.asked).toEqual(['grader'])
  expect(second.trial).toMatchObject({ termination: 'completed', testsPassed: true, reused: true })
})

test('stops, instead of paying again, when an outcome can not be stored', async () => {
  const save = vi
    .spyOn(AttemptLog.prototype, 'saveOutcome')
    .mockRejectedValue(new Error('disk full'))
  onTestFinished(() => save.mockRestore())
  await expect(runWithFailures(folder(answerTask()), [])).rejects.toThrow('disk full')
  expect(save).toHaveBeenCalledOnce()
})
