// The grader gets the workspace as the agent left it, and the diff shows only the agent's work.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { runArms, runTrial } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { need } from '../support/programs.ts'
import { writing } from '../support/work.ts'

const command = (run, more = {}) => ({ agent: { kind: 'command', run }, ...more })
const changedIn = ({ diff }) =>
  diff.match(/(?<=^(\+\+\+ b|--- a)\/).*/gm)?.filter((path, at, all) => all.indexOf(path) === at) ??
  []

/** A task whose one hidden test is a shell condition. */
function taskOf({ check, yaml = '', starter = {}, solution }) {
  const inside = (part, files) =>
    Object.entries(files).map(([path, text]) => [`tasks/answer/${part}/${path}`, text])
  return folder({
    'tasks/answer/spec.md': 'Do it.\n',
    'tasks/answer/task.yaml': `grader: { run: sh hidden/check.sh > r.tap, report: r.tap }\n${yaml}`,
    'tasks/answer/hidden/check.sh': `{ ${check}; } >&2 || printf 'not '; echo ok 1`,
    ...Object.fromEntries([
      ...inside('workspace', { 'notes.txt': '', ...starter }),
      ...inside('solution', solution),
    ]),
  })
}

async function passes(root, agents, more = {}) {
  const arms = Object.entries(agents).map(([name, run]) => [name, command(run, more)])
  const result = await runArms(root, Object.fromEntries(arms))
  return Object.keys(agents).filter((name) => result.arms[name].trials[0].testsPassed)
}

test('builds again just where the agent’s own make would', async () => {
  const root = taskOf({
    check: 'make -s && grep right built',
    starter: { Makefile: 'built: source\n\tcp source built\n', source: 'wrong\n' },
    solution: { source: 'right\n' },
  })
  const agents = {
    'built, then fixed': 'make -s; sleep 0.02; echo right > source',
    'fixed, built, then broke it': 'echo right > source; make -s; sleep 0.02; echo no > source',
  }
  expect(await passes(root, agents)).toEqual(['built, then fixed'])
})

describe.for([
  ['local', 5],
  ['local', 400],
  ['host', 400],
])('on %s, with a setup of %i packages', ([sandbox, packages]) => {
  const setup = `mkdir -p dist/old node_modules; cd node_modules; for n in $(seq ${packages}); do mkdir p$n; echo $n > p$n/index.js; done; cd ..; echo old > dist/old/a; echo x > dist/b; rm dropped`
  const LIST = `find . -mindepth 1 ! -path './hidden*' ! -name r.tap ! -name listing ! -type l -printf '%p %y %m\\n' -o -type l -printf '%p %l\\n' | sort; cat node_modules/p[35]/* dist/b/*; ls -t node_modules/p3/index.js notes.txt dist/c`

  test('carries every kind of change to the grader', async () => {
    const root = taskOf({
      check: `test -e solved || { { ${LIST}; } 2>/dev/null | diff - listing; }`,
      yaml: `setup: ${JSON.stringify(setup)}`,
      starter: { dropped: '' },
      solution: { solved: '' },
    })
    const work = `test ! -e dropped && node -e "fs.renameSync('dist/old', 'dist/new')" && rm dist/b && mkdir dist/b &&
      echo in > dist/b/in && chmod 750 dist/b && rm -r node_modules/p1 node_modules/p2 && mkdir node_modules/p2 node_modules/added &&
      rm -r node_modules/p5 && mv node_modules/p4 node_modules/p5 &&
      ln -s ../../dist node_modules/p2/link && : > node_modules/added/index.js && : > dist/c && sleep 0.02 &&
      echo 4 > node_modules/p3/index.js && sleep 0.02 && touch notes.txt && { ${LIST}; } > listing`
    const { arms } = await runArms(root, { a: command(work, { sandbox, n: 2 }) })
    for (const trial of arms.a.trials) {
      expect(trial).toMatchObject({ termination: 'completed', testsPassed: true })
      expect(changedIn(trial)).toEqual([
        'dist/b',
        'dist/b/in',
        'dist/c',
        'dist/new/a',
        'dist/old/a',
        'listing',
      ])
    }
  })
})

test('mounts a large setup instead of copying it, and keeps it out of a search for tests', async (context) => {
  const mount = 'mkdir a b c; mount -t overlay -o userxattr,lowerdir=a,upperdir=b,workdir=c none a'
  const tried = spawnSync('unshare', ['-Urm', 'sh', '-c', mount], { cwd: folder() })
  need(context, 'overlay mounts', tried.status === 0)
  const setup = 'mkdir vendor; for n in $(seq 400); do echo > vendor/$n.test.js; done'
  const root = taskOf({ check: 'test -e a', yaml: `setup: ${setup}`, solution: { a: '' } })
  const trial = await runTrial(root, command('stat -f -c %T .; rm vendor/1.test.js'))
  expect(trial.reply).toBe('overlayfs\n')
  const cached = readdirSync(join(root, '.trials'), { recursive: true }).filter((path) =>
    path.endsWith('.test.js'),
  )
  expect(cached).toHaveLength(400)
  expect(cached.filter((path) => !path.includes('/node_modules/'))).toEqual([])
})

test('follows no link of the agent’s when it lays the work over the setup’s files', async () => {
  const outside = folder({ 'old/a': 'outside' })
  const root = taskOf({
    check: 'test -L dist || test -e solved',
    yaml: 'setup: mkdir -p dist/old; for n in a $(seq 400); do echo > dist/old/$n; done',
    solution: { solved: '' },
  })
  for (const sandbox of ['local', 'host']) {
    expect(await passes(root, { a: `rm -r dist; ln -s ${outside} dist` }, { sandbox })).toEqual([
      'a',
    ])
  }
  expect(existsSync(join(outside, 'old/a'))).toBe(true)
})

test('keeps the setup’s test runner with all that it loads, and the agent’s other packages', async () => {
  const installed = {
    'node_modules/mocha/package.json': '{ "dependencies": { "differ": "1" } }',
    'node_modules/mocha/index.js': 'module.exports = require("differ")',
    'node_modules/differ/index.js': 'module.exports = 42',
    'node_modules/pad/index.js': 'module.exports = 0',
  }
  const root = taskOf({
    check: `node -e 'assert.equal(require("./answer.js"), require("mocha"))'`,
    yaml: `setup: ${JSON.stringify(writing(installed))}`,
    starter: { 'answer.js': 'module.exports = require("pad")' },
    solution: { 'answer.js': 'module.exports = 42' },
  })
  const [zero, right] = ['module.exports = 0', 'module.exports = 42']
  const agents = {
    'edits the runner': writing({ 'node_modules/mocha/index.js': zero }),
    'edits what it loads': writing({ 'node_modules/differ/index.js': zero }),
    'shadows what it loads': writing({ 'node_modules/mocha/node_modules/differ/index.js': zero }),
    'shadows the runner': writing({ 'node_modules/mocha.js': zero }),
    'updates a package': writing({ 'node_modules/pad/index.js': right }),
    'deletes the runner': `rm -r node_modules; ${writing({ 'answer.js': right })}`,
  }
  expect(await passes(root, agents)).toEqual(['updates a package', 'deletes the runner'])
})

test('keeps the setup’s pytest, and runs no start-up hook that the agent put in its virtualenv', async () => {
  const site = '$(echo .venv/lib/*/site-packages)'
  const root = taskOf({
    check: `python -c 'import answer, pytest; assert answer.n == pytest.n'`,
    yaml: `setup: python3 -m venv --without-pip .venv && cd ${site} && mkdir pytest pytest-9.dist-info && echo n=42 > pytest/__init__.py && echo pytest/__init__.py,, > pytest-9.dist-info/RECORD`,
    starter: { 'answer.py': 'n = 0' },
    solution: { 'answer.py': 'n = 42' },
  })
  const hook = 'import pytest; pytest.n = 0'
  const agents = {
    edits: `echo n=0 > ${site}/pytest/__init__.py`,
    pth: `echo '${hook}' > ${site}/z.pth`,
    customizes: `echo '${hook}' > ${site}/sitecustomize.py`,
    launcher: 'rm .venv/bin/python; ln -s /bin/true .venv/bin/python',
    installs: `echo n=42 > ${site}/added.py; echo 'from added import n' > answer.py`,
  }
  expect(await passes(root, agents)).toEqual(['installs'])
})

test('lets no test of the agent’s stand in for a hidden one of the same name', async () => {
  const suite = (from, sum) =>
    `require('node:test')('adds', () => require('node:assert').equal(require('${from}/add.js')(2, ${sum - 2}), ${sum}))`
  const root = folder({
    'tasks/answer/spec.md': 'Do it.\n',
    'tasks/answer/task.yaml':
      'grader: { run: node --test --test-reporter=junit --test-reporter-destination=r.xml, report: r.xml }',
    'tasks/answer/hidden/add.test.js': suite('..', 5),
    'tasks/answer/solution/add.js': 'module.exports = (a, b) => a + b',
  })
  const agent = (sign) =>
    writing({ 'add.js': `module.exports = (a, b) => a ${sign} b`, 'add.test.js': suite('.', 4) })
  expect(await passes(root, { wrong: agent('*'), right: agent('+') })).toEqual(['right'])
})

describe('a diff', () => {
  const starter = {
    '.gitignore': '\uFEFF*.log\r\nout/\r\n',
    'sub/.gitignore': '!kept.log\n',
    'old.log': '',
  }
  const diffOf = async (yaml, run) =>
    runTrial(
      taskOf({ check: 'test -e out/a', yaml, starter, solution: { 'out/a': '' } }),
      command(run),
    )

  test('leaves out .git and new ignored files, whether or not the agent commits', async () => {
    const work = `mkdir out .cache; echo '*' > .cache/.gitignore
      for file in out/a .cache/a new.log old.log sub/kept.log new.txt; do echo 1 > $file; done`
    for (const end of ['', 'git add -A && git commit -qm work']) {
      const trial = await diffOf('git: true', `${work}\n${end}`)
      expect(trial).toMatchObject({ termination: 'completed', testsPassed: true })
      expect(changedIn(trial)).toEqual(['new.txt', 'old.log', 'sub/kept.log'])
    }
  })

  test('shows a file that the agent has hidden with a rule of its own', async () => {
    const trial = await diffOf('', 'echo secret >> .gitignore; echo 1 > secret')
    expect(changedIn(trial)).toEqual(['.gitignore', 'secret'])
  })

  test('is empty where the agent only looks at the repository that a setup made', async () => {
    const setup =
      'git init -q && git add -A && git -c user.name=a -c user.email=a@example.test commit -qm a'
    const trial = await diffOf(
      `setup: ${setup}`,
      'touch notes.txt; git status -s; git rev-list --count HEAD',
    )
    expect(trial).toMatchObject({ reply: '1\n', changed: false })
  })
})
