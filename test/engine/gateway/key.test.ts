import { expect, test } from 'vitest'
import { runCaller } from '../../support/caller.ts'
import { folder, storeHolds } from '../../support/folders.ts'
import { answerTask } from '../../support/project.ts'
import { dummyKey, startProvider } from '../../support/providers.ts'

// Reversed on the way out, where redaction would otherwise hide a leak.
const SEARCH = `const replies = [await text(), await text()]
const seen = execSync('cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; find ~ /tmp /run /etc . -type f -size -99k | xargs cat; true')
console.log([...\`\${replies}\${seen}\`].reverse().join(''))
execSync('env > env.txt')`

test('gives the provider the real key, which appears nowhere in the sandbox or the store', async () => {
  const echo = `Your key is ${dummyKey}.`
  const script = [
    { status: 400, message: echo },
    { status: 200, body: { type: 'message', content: echo } },
  ]
  await using provider = await startProvider('anthropic', script)
  const root = folder(answerTask())
  const trial = await runCaller('anthropic', provider, SEARCH, { root })

  const seen = [...trial.reply].reverse().join('')
  expect(seen).toContain('ANTHROPIC_API_KEY=sk-dummy-')
  expect(seen.match(/Your key is \[redacted\]/g)).toHaveLength(2)
  expect(seen).not.toContain(dummyKey)
  expect(provider.requests.map(({ headers }) => headers['x-api-key'])).toEqual([dummyKey, dummyKey])
  expect(JSON.stringify(trial)).not.toContain(dummyKey)
  expect(await storeHolds(root, 'sk-dummy-')).toBe(true)
  expect(await storeHolds(root, dummyKey)).toBe(false)
})

test('reaches only the model routes of the one provider', async () => {
  await using provider = await startProvider('openai')
  const code = `const status = (url, init) => fetch(url, init).then((reply) => reply.status, () => 'refused')
console.log(
  await status('${provider.url}/models'),
  await status(base + '/files'),
  await status(base + '/messages', { method: 'POST', body: '{}' }),
  await status(base + '/chat/completions', { method: 'POST', body: 'not JSON' }),
  (await call({}, { headers: { 'openai-organization': 'other' } })).status,
)`
  const trial = await runCaller('openai', provider, code)
  expect(trial.reply).toBe('refused 404 404 400 200\n')
  expect(provider.requests.map(({ headers }) => headers['openai-organization'])).toEqual([
    undefined,
  ])
  expect(provider.lookups.map(({ path }) => path)).toEqual(['/v1/models/gpt-4.1'])
})
