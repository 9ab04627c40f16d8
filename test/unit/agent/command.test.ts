import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runTrial } from '../../support/engine.ts'
import { folder, storeHolds } from '../../support/folders.ts'
import { answerTask } from '../../support/project.ts'

const command = (run, more) => ({ agent: { kind: 'command', run, ...more } })
const secret = 'dummy "secret" 0123456789'

test('shows a mount read-only, without its neighbours, and passes env', async () => {
  const outside = folder({ 'tool/data': 'data\n', neighbour: '' })
  const run = 'cat $TRIAL_MOUNT/data; touch $TRIAL_MOUNT/new || ls $TRIAL_MOUNT/..; echo "$MODE"'
  const arm = command(run, { mount: join(outside, 'tool'), env: { MODE: "it's on" } })
  expect((await runTrial(folder(answerTask()), arm)).reply).toBe("data\ntool\nit's on\n")
})

test('hands over a secret by name, and stores it nowhere', async () => {
  const root = folder(answerTask())
  const run = `echo "$WORD" | tee "$WORD.txt" /dev/stderr; printf %s "$WORD" | base64; printf %s "$WORD$OTHER" | wc -c; exit 1`
  const env = { WORD: secret, OTHER: 'not asked for' }
  const trial = await runTrial(root, command(run, { secrets: ['WORD'] }), { env })
  expect(trial.reply).toMatch(/^\[redacted\]\n\[redacted\].{0,4}\n25\n$/)
  expect(trial.diff).toContain('[redacted].txt')
  expect(await storeHolds(root, '0123456789')).toBe(false)
})

test.for([
  [{ mount: 'missing' }, /nothing at .*missing\. Build it/],
  [{ mount: '.' }, /holds your project or home folder/],
  [{ mount: 'tasks' }, /would show the agent .*hidden/],
  [{ secrets: ['UNSET'] }, /the secret UNSET is not set/],
  [{ secrets: { KEY: secret } }, /Give the names of variables, not their values/],
  [{ env: { 'A-B': '1' } }, /only letters, digits and underscores/],
  [{ baseUrl: 'http://a.invalid' }, /belongs to a model/],
  [{ model: 'openai/gpt-4.1' }, /OPENAI_API_KEY is not set/],
])('refuses %j', async ([options, message]) => {
  const error = await runTrial(folder(answerTask()), command('true', options)).catch((e) => e)
  expect(error.message).toMatch(message)
  expect(error.message).not.toContain('0123456789')
})
