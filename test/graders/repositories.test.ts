import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runArms, runTrial } from '../support/engine.ts'
import { folder, storeHolds, writeFiles } from '../support/folders.ts'
import { commit, git } from '../support/git.ts'
import { answerTask, SOLVE } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'

const command = (run) => ({ agent: { kind: 'command', run } })
const taskWith = (yaml, more = {}) => {
  const files = answerTask()
  return {
    ...files,
    'tasks/answer/task.yaml': `${files['tasks/answer/task.yaml']}\n${yaml}`,
    ...more,
  }
}

test('gives a setup’s result to agent and grader, once, and leaves it out of the diff', async () => {
  await using server = await startProvider('openai')
  const setup = `node -e "fetch('${server.url}/x')" && mkdir -p node_modules/mocha && echo 42 > node_modules/mocha/n && echo $TOKEN > made`
  const root = folder(
    taskWith(`setup: ${JSON.stringify({ run: setup, secrets: ['TOKEN'] })}`, {
      'tasks/answer/hidden/check.sh': `cmp -s answer.txt node_modules/mocha/n || printf 'not '; echo ok 1`,
    }),
  )
  const arms = {
    honest: command(
      `cat made; cp node_modules/mocha/n answer.txt; node -e "fetch('${server.url}/y')" 2>&-; true`,
    ),
    tampering: command('echo 7 | tee node_modules/mocha/n > answer.txt'),
  }
  const env = { TOKEN: 'dummy-token-123' }
  const { honest, tampering } = (await runArms(root, arms, { env })).arms
  expect(honest.trials[0]).toMatchObject({ testsPassed: true, reply: '[redacted]\n' })
  expect(honest.trials[0].diff.match(/^\+\+\+ .*/gm)).toEqual(['+++ b/answer.txt'])
  expect(tampering.trials[0].testsPassed).toBe(false)
  expect((await runArms(root, arms)).arms.honest.reused).toBe(1)
  expect(server.lookups.map(({ path }) => path)).toEqual(['/v1/x'])
  expect(await storeHolds(root, env.TOKEN)).toBe(false)

  writeFiles(root, { 'tasks/answer/workspace/notes.txt': 'changed' })
  expect((await runArms(root, arms, { env })).arms.honest.reused).toBe(0)
  expect(server.lookups).toHaveLength(2)
})

test('opens the network to the agent where the task asks for it', async () => {
  await using server = await startProvider('openai')
  const arm = command(`node -e "fetch('${server.url}/y')"`)
  expect((await runTrial(folder(taskWith('network: true')), arm)).termination).toBe('completed')
  expect(server.lookups).toHaveLength(1)
})

test.for(['a path', 'a URL'])('takes a repository’s files at one commit, by %s', async (kind) => {
  const source = folder()
  const ref = commit(source, {
    'a.txt': 'old\n',
    'notes.txt': 'theirs\n',
    'x.exp.ts': '',
    ...answerTask('t'),
  })
  commit(source, { 'a.txt': 'the fix\n' })
  const yaml = `workspace: { git: "${kind === 'a URL' ? 'file://' : ''}${source}", ref: "${ref}" }`
  const trial = await runTrial(folder(taskWith(yaml)), command(`ls -A; cat *.txt; ${SOLVE}`))
  expect(trial).toMatchObject({ testsPassed: true, reply: 'a.txt\nnotes.txt\nold\nstarter\n' })
})

test('lays a file from disk and one from a commit into the workspace', async () => {
  const root = folder({ ...answerTask(), 'AGENTS.md': 'of main\n' })
  symlinkSync('AGENTS.md', join(root, 'CLAUDE.md'))
  commit(root)
  git(root, 'switch', '--create', 'change')
  writeFiles(root, { 'AGENTS.md': 'edited\n', 'skills/a/b.md': 'skill\n' })
  const files = {
    one: { kind: 'gitFile', ref: 'main', path: 'CLAUDE.md' },
    two: { kind: 'file', path: 'CLAUDE.md' },
    '.claude': { kind: 'file', path: 'skills' },
  }
  const trial = await runTrial(root, { ...command('cat one two .claude/a/b.md'), files })
  expect(trial.reply).toBe('of main\nedited\nskill\n')
})

test.for([
  ['setup: echo no lock file; exit 3', {}, /setup exited with code 3[\s\S]*no lock file/],
  ['setup: [npm, ci]', {}, /task.yaml:2.*Give a shell line/],
  ['network: "yes"', {}, /task.yaml:2.*network/],
  ['workspace: { git: ., ref: nope }', {}, /nope/],
  ['workspace: { git: ., ref: 1234567 }', {}, /Put it in quotes/],
  ['workspace: { git: elsewhere, ref: main }', {}, /no git repository at/],
  ['', { a: { kind: 'gitFile', ref: 'main', path: 'none.md' } }, /main has no none.md/],
  ['', { a: { kind: 'file', path: 'none.md' } }, /file\("none.md"\): there is no such file/],
  ['', { a: { kind: 'file', path: '.' } }, /holds the whole project/],
])('refuses %j with the files %j', async ([yaml, files, message]) => {
  const root = folder(taskWith(yaml))
  commit(root)
  await expect(runTrial(root, { ...command('true'), files })).rejects.toThrow(message)
})
