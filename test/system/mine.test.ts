import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { repository } from '../support/folders.ts'
import { commit, git } from '../support/git.ts'
import { FIRST_FILES, feature, HOSTILE, nodeTest, writeHistory } from '../support/history.ts'
import { eventually, project, start } from '../support/project.ts'
import { startProvider } from '../support/providers.ts'

function miningProject() {
  const p = project()
  const repo = join(p.root, 'repo')
  async function mine(args = [], { source = 'repo', env } = {}) {
    const result = await p.trials(['mine', source, '--output', 'mined', '--json', ...args], env)
    return { ...result, ...JSON.parse(result.stdout || '{}') }
  }
  return { ...p, repo, mine }
}
const commitsOf = (list) => list.map(({ commit }) => commit)

test('makes sound tasks of a history, gives every other commit its reason, and runs them', async () => {
  const p = miningProject()
  const ids = writeHistory(p.root)
  const { code, tasks, skipped, shortfall, experiment } = await p.mine()
  expect([code, commitsOf(tasks)]).toEqual([0, [ids.hostile, ids.merge, ids.empty]])
  expect(skipped.map(({ commit, reason }) => [commit, reason])).toEqual([
    [ids.quoting, 'its spec would quote the fix'],
    [ids.refactor, 'no test fails before it and passes after'],
    [ids.untested, 'it changes no test'],
    [ids.docs, 'it changes no source'],
    [ids.first, 'it has no parent in this clone'],
  ])
  expect(shortfall).toBe('The history holds no more commits that make a sound task.')

  const [hostile, merged, empty] = tasks.map(({ folder }) => p.read(`${folder}/spec.md`))
  expect(hostile).toContain(HOSTILE)
  expect(merged).toMatch(
    /^Add double, .* a text\n\nThe tests use .*\n\n- `function double\(text\)`, in `src\/double.js`\n\nMake/,
  )
  expect(empty).toMatch(/^Let the sum of an empty list be zero, instead of an error\n\nMake this/)
  expect(parse(p.read(`${tasks[2].folder}/task.yaml`))).toEqual({
    fix: { git: 'repo', commit: ids.empty },
  })
  expect([p.root, p.repo].some((folder) => existsSync(join(folder, 'pwned')))).toBe(false)

  // An edited task is known by its commit, whatever its folder is called.
  renameSync(join(p.root, tasks[2].folder), join(p.root, 'mined/mine'))
  p.write({ 'mined/mine/spec.md': 'My own words.\n' })
  const newest = commit(p.repo, feature('later'), 'Add later')
  const again = await p.mine()
  expect(again.tasks.map(({ kept }) => kept)).toEqual([false, true, true, true])
  expect(again.tasks[0]).toMatchObject({
    commit: newest,
    flags: [expect.stringContaining('too thin')],
  })
  expect([again.stderr.match(/Proving/g).length, p.read('mined/mine/spec.md')]).toEqual([
    1,
    'My own words.\n',
  ])

  for (const { folder } of again.tasks.slice(1)) rmSync(join(p.root, folder), { recursive: true })
  const { arms } = await p.run({ args: [experiment] })
  expect([arms.solution.rates.succeeded, arms.nothing.rates.succeeded]).toMatchObject([
    { count: 1 },
    { count: 0, n: 1 },
  ])
})

test('shares one setup among commits with the same dependencies, and shows it no later code', async () => {
  const p = miningProject()
  const manifest = (version, more = '') =>
    FIRST_FILES['package.json'].replace('{', `{ "version": "${version}",${more}`)
  const first = commit(p.repo, { ...FIRST_FILES, 'package.json': manifest('1.0.0') })
  commit(p.repo, { ...feature('one'), 'package.json': manifest('1.0.1') })
  commit(p.repo, feature('two'))
  const bumped = commit(p.repo, {
    'package.json': manifest('1.0.1', '"optionalDependencies": {},'),
  })
  commit(p.repo, feature('three'))
  const { tasks, stderr } = await p.mine(['--setup', 'ls src > seen'], {
    source: `file://${p.repo}`,
  })
  const files = tasks.map(({ folder }) => parse(p.read(`${folder}/task.yaml`)))
  expect(files.map(({ fix }) => fix.setupAt)).toEqual([bumped, first, first])
  expect([files[0].fix.git, stderr.match(/Setting up/g).length]).toEqual([`file://${p.repo}`, 2])

  const look = 'cat seen; find src -newer seen; git status --short'
  const run = await p.trials(['run', tasks[1].folder, '--command', look, '-n', '1', '--json'])
  expect(run.stderr).not.toContain('Setting up')
  expect(JSON.parse(run.stdout).experiments[0].arms[0].trials[0].reply).toMatch(
    /^sum.js\n(src\n)?src\/one.js\n\?\? seen\n$/,
  )
})

test('goes on after an interruption, and takes filters', async () => {
  const p = miningProject()
  commit(p.repo, FIRST_FILES)
  const ids = ['one', 'two', 'three'].map((name) => commit(p.repo, feature(name)))
  const args = [
    join(repository, 'bin/trials.js'),
    'mine',
    'repo',
    '--output',
    'mined',
    '--concurrency',
    '1',
  ]
  const { child, done } = start(process.execPath, args, { cwd: p.root })
  await eventually(() =>
    readdirSync(join(p.root, 'mined')).filter((name) => name[0] !== '.'),
  ).toHaveLength(1)
  child.kill('SIGINT')
  expect(await done).toMatchObject({
    code: 1,
    said: expect.stringContaining('Run the same command again'),
  })

  const { tasks, skipped } = await p.mine(['--path', 'src/{one,three}.js', '--count', '2'])
  expect(tasks).toMatchObject([{ commit: ids[2], kept: true }, { commit: ids[0] }])
  expect(skipped).toEqual([{ commit: ids[1], reason: 'it changes no source under the paths' }])
  for (const filter of [
    ['--max-lines', '2'],
    ['--until', '2001-01-01'],
    ['--since', '2999-01-01'],
  ])
    expect(await p.mine(filter)).toMatchObject({
      code: 1,
      shortfall: expect.stringContaining('Widen'),
    })
})

test('takes no test that only sometimes passes for proof', async () => {
  const p = miningProject()
  commit(p.repo, FIRST_FILES)
  // Only the host sandbox can keep a count from run to run.
  const count = JSON.stringify(join(p.root, 'count'))
  const flips = `fs.appendFileSync(${count}, '.'); assert.equal(fs.statSync(${count}).size % 3, 2)`
  const test = `import fs from 'node:fs'\n${nodeTest('sum', 'sum', flips)}`
  commit(p.repo, { 'src/other.js': '1\n', 'test/flaky.test.js': test })
  const { tasks, skipped } = await p.mine(['--sandbox', 'host'])
  expect([tasks, skipped[0].reason]).toEqual([[], 'repeats of its tests disagree'])
})

test('has a model write the spec without seeing the fix, and rejects one that quotes it', async () => {
  const p = miningProject()
  commit(p.repo, FIRST_FILES)
  commit(p.repo, feature('triple', 3), 'Add triple\n\nIt is just `return text.length * 3`.')
  commit(p.repo, feature('double', 2), 'Add double')
  await using provider = await startProvider('openai', (body) => ({
    text: JSON.stringify(body).includes('triple')
      ? 'Give three times the length of any text.'
      : 'Write: return text.length * 2',
  }))
  const { tasks, skipped } = await p.mine(['--model', provider.model], { env: provider.env })
  expect(p.read(`${tasks[0].folder}/spec.md`)).toMatch(
    /^Give three times .*`function triple\(text\)`/s,
  )
  expect([tasks.length, skipped[0].reason]).toEqual([1, 'its spec would quote the fix'])
  const sent = JSON.stringify(provider.requests.map(({ body }) => body))
  expect([sent.includes("triple('ab')"), sent.includes('text.length')]).toEqual([true, false])
  await p.mine(['--model', provider.model], { env: provider.env })
  expect(provider.requests).toHaveLength(2)
})

test('says what is wrong with a shallow clone, a repository with no tests, and a setup that fails', async () => {
  const p = miningProject()
  commit(p.repo, { 'a.js': '1\n' })
  commit(p.repo, { 'a.js': '2\n' })
  const failing = (text) => ({ code: 1, shortfall: expect.stringMatching(text) })
  expect(await p.mine()).toMatchObject(failing('No commit changes both source and tests'))
  commit(p.repo, FIRST_FILES)
  commit(p.repo, feature('one'))
  expect(await p.mine(['--setup', 'echo no registry; false'])).toMatchObject(
    failing(/exited with code 1.*no registry.*--setup/s),
  )
  git(p.root, 'clone', '--depth=1', `file://${p.repo}`, 'shallow')
  expect(await p.mine([], { source: 'shallow' })).toMatchObject(failing('git fetch --unshallow'))
  expect(await p.mine([], { source: 'tasks' })).toMatchObject({
    code: 2,
    said: expect.stringContaining("git can't read tasks"),
  })
})
