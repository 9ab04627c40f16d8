import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runArms, runTrial } from '../../support/engine.ts'
import { folder, repository, writeFiles } from '../../support/folders.ts'
import { answerTask, SOLVE } from '../../support/project.ts'

const EXAMPLE = readFileSync(join(repository, 'docs/examples/sandbox.ts'), 'utf8')
const agent = { kind: 'command', run: `${SOLVE}; nice` }
const at = (niceness) => ({ agent, sandbox: { module: 'box.ts', options: { niceness } } })

test('gives each arm its own options, and runs new trials after an edit of the module', async () => {
  const root = folder({ ...answerTask(), 'box.ts': EXAMPLE })
  const { arms } = await runArms(root, { a: at(3), b: at(5) })
  const [[a], [b]] = [arms.a.trials, arms.b.trials]
  expect(b.reply - a.reply).toBe(2)
  expect(arms.a).toMatchObject({ sandbox: 'box.ts', isolated: false, tests: { passed: 2 } })
  writeFiles(root, { 'box.ts': `${EXAMPLE}\nexport const edited = true` })
  expect(await runTrial(root, at(3))).toMatchObject({ reused: false })
})

test('serves every arm as the plugin’s option, with the task’s setup and the user’s certificates', async () => {
  const files = answerTask()
  files['tasks/answer/task.yaml'] += '\nsetup: cp "$SSL_CERT_FILE" made'
  const root = folder({ ...files, 'box.ts': EXAMPLE, 'ca.pem': '42' })
  const arm = { agent: { kind: 'command', run: 'cp made answer.txt' } }
  const { arms } = await runArms(
    root,
    { a: arm },
    { options: { sandbox: { module: 'box.ts' } }, env: { SSL_CERT_FILE: join(root, 'ca.pem') } },
  )
  expect(arms.a).toMatchObject({ sandbox: 'box.ts', tests: { passed: 2 } })
})

const starting = (body) => `import { spawn } from 'node:child_process'
export default { isolated: true, start() { ${body} } }`

test.for([
  ['export default { start() {} }', 'with a start() method, and isolated: true or false'],
  [starting(`throw new Error('no quota')`), 'start() of box.ts threw: no quota'],
  [starting('return {}'), 'must give an object with a spawn(line) method'],
  [starting('return { spawn() {} }'), 'spawn() gave no running command'],
  [
    starting(`return { spawn: () => spawn('sh', ['-c', 'echo refused >&2']) }`),
    'Its shell did not start: refused',
  ],
])('refuses a module that can’t work before any trial: %s', async ([source, message]) => {
  const root = folder({ ...answerTask(), 'box.ts': source })
  await expect(runTrial(root, at(1))).rejects.toThrow(message)
})

test.for([
  [{ sandbox: './box.ts' }, 'give { module: its path }'],
  [{ sandbox: { path: 'box.ts' } }, 'Did you mean "module"?'],
  [{ agent: { ...agent, mount: 'box.ts' } }, "It can't show"],
])('says what to do about %j', async ([options, message]) => {
  const root = folder({ ...answerTask(), 'box.ts': EXAMPLE })
  await expect(runTrial(root, { ...at(1), ...options })).rejects.toThrow(message)
})
