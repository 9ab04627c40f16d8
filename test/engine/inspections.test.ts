import { expect, test } from 'vitest'
import { runArms, runTrial } from '../support/engine.ts'
import { folder, writeFiles } from '../support/folders.ts'
import { answerTask, field, SOLVE } from '../support/project.ts'

const run = `case $TRIAL_NUMBER in 1) ${SOLVE}; mkdir docs; echo > docs/a;; 2) ${SOLVE}; echo TODO > b;; esac`
const agent = { kind: 'command', run }

test('checks files, changes and lint, and adds a check to stored trials without running them again', async () => {
  const root = folder(answerTask())
  const study = async (checks) => (await runArms(root, { a: { agent, n: 3, checks } })).arms.a
  const plain = await study()
  expect(field(plain, 'changed')).toEqual([true, true, false])
  expect(plain.rates.lintPassed.n).toBe(0)

  const yaml = answerTask()['tasks/answer/task.yaml']
  writeFiles(root, {
    'tasks/answer/task.yaml': `${yaml}\nchecks: { files: [x], lint: "! grep -r TODO ." }`,
  })
  const checked = await study({ files: ['./docs/', 'answer.txt'] })
  expect(field(checked, 'id')).toEqual(field(plain, 'id'))
  expect(field(checked, 'missingFiles')).toEqual([[], ['docs'], ['docs', 'answer.txt']])
  expect(field(checked, 'lintPassed')).toEqual([true, false, true])
  expect(checked.trials[1]).toMatchObject({
    lintOutput: './b:TODO\n',
    attempts: 1,
    testsPassed: true,
  })
  expect(checked.rates).toMatchObject({ filesPresent: { count: 1, n: 3 }, succeeded: { count: 2 } })
  expect(checked.tasks[0].gradedBy).toBe(plain.tasks[0].gradedBy)
})

test('refuses a linter that is not there, and counts the reference as a change', async () => {
  const root = folder(answerTask())
  await expect(runTrial(root, { agent, checks: { lint: 'rufff .' } })).rejects.toThrow(
    /can't run in the sandbox[\s\S]*rufff/,
  )
  expect(await runTrial(root, { agent: { kind: 'reference' } })).toMatchObject({ changed: true })
})

test('keeps earlier grades, and shows which verdicts moved for as long as those trials are used', async () => {
  const root = folder(answerTask())
  const study = () => runArms(root, { a: { agent, n: 3 } })
  const tests = answerTask()['tasks/answer/hidden/check.sh']
  expect((await study()).regraded).toEqual([])

  writeFiles(root, { 'tasks/answer/hidden/check.sh': `${tests}# A comment.` })
  expect((await study()).regraded).toMatchObject([{ trials: 3, moved: [] }])
  expect((await study()).regraded).toEqual([])

  writeFiles(root, {
    'tasks/answer/hidden/check.sh': `${tests}[ ! -f b ] || printf 'not '; echo 'ok 3 - tidy'`,
  })
  const moved = [{ trials: 3, moved: [{ number: 2, testsPassed: false, tests: ['tidy'] }] }]
  expect((await study()).regraded).toMatchObject(moved)
  const { regraded, arms } = await study()
  expect(regraded).toMatchObject(moved)
  expect(arms.a.trials[1].grades.map(({ passed, total }) => `${passed}/${total}`)).toEqual([
    '2/2',
    '2/2',
    '2/3',
  ])
})
