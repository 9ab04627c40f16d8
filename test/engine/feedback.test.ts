import { expect, test } from 'vitest'
import { toolboxOf } from '../../src/parts/agent/builtin/toolbox.ts'
import { agentSchema } from '../../src/parts/agent/registry.ts'
import { runArms, runTrial } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { hasPytest, need } from '../support/programs.ts'
import { answerTask } from '../support/project.ts'

const shell = (command, more) => ({ tool: 'shell', command, ...more })
const agent = (tools, more) => ({
  kind: 'builtin',
  model: { kind: 'scripted', path: 'm.json' },
  tools,
  ...more,
})
const projectCalling = (calls, files) =>
  folder({
    ...answerTask(),
    'm.json': JSON.stringify({ cases: [{ turns: [{ calls }, { say: 'Bye.' }] }] }),
    ...files,
  })
const events = ({ transcript }, type) => transcript.filter((event) => event.type === type)
const outputs = (trial) => events(trial, 'tool_result').map(({ output }) => output)

const LISTEN = `node -e "net.createServer().listen(8123, () => fs.writeFileSync('up', ''))"`
const NODE_TESTS = `echo "require('node:test')('adds up', () => { throw 1 })" > a.test.cjs; node --test`

test('puts what real commands did into words', async (context) => {
  need(context, 'pytest', hasPytest)
  const cases = [
    [
      'echo "Permission denied; FAILED a::b"',
      /^status: ok\nsummary: The command succeeded.\nexit code: 0/,
    ],
    [
      'pytets -q',
      /^status: failed\nsummary: .* 127. The command `pytets` was not found.\nsuggested_next_steps:\n- Check/,
    ],
    ['echo > run.sh; ./run.sh', /Permission was denied \(.*run.sh.*\n- Make the file executable/s],
    ['echo > /usr/x', /Permission was denied/],
    ['python3 -c "import requets.auth"', /The module `requets` is missing/],
    [`node -e "import('./gone.mjs')"`, /The module `.*gone.mjs` is missing/],
    [
      'printf "def test_a(): assert 0\\ndef test_b(): pass\\ndef test_c(): 1/0" > test_x.py; python3 -m pytest -q',
      /2 tests failed: test_x.py::test_a and test_x.py::test_c\./,
    ],
    [NODE_TESTS, /1 test failed: adds up\./],
    [`${LISTEN} >/dev/null & until [ -e up ]; do sleep 0.05; done; echo $!`, /^status: ok/],
    [LISTEN, /port 8123 is held by process \d+ \(.*node -e net.createServer/],
    [`python3 -c "import socket; socket.socket().bind(('', 8000 + 123))"`, /port 8123 is held by/],
    ['sleep 60', /^status: timeout\nsummary: The command timed out/],
    ["sh -c 'kill -SEGV $$'", /^status: killed\nsummary: The command was ended by SIGSEGV/],
    ['seq 100000', /^status: ok\nsummary: .* middle of its output was cut/],
    [
      'pytets && echo ok || echo failed',
      /^status: failed.*hid that. The command `pytets` was not found.*exit code: 0\noriginal exit code: 127, of `pytets`/s,
    ],
  ]
  const root = projectCalling(cases.map(([command]) => shell(command)))
  const results = outputs(await runTrial(root, { agent: agent({}, { commandTimeMs: 4000 }) }))
  for (const [index, [command, wanted]] of cases.entries())
    expect(results[index], command).toMatch(wanted)
  const pid = /stdout:\n(\d+)/.exec(results[8])[1]
  expect(results[9]).toContain(`kill ${pid}\n`)
})

test('tells the model as much as its feedback says, and measures wandering alike under each', async () => {
  const masked = shell('# Check it.\nls nothing 2>&- && echo ok || echo failed')
  const root = projectCalling([
    masked,
    shell('false', { intent: 'Fail on purpose.' }),
    shell('false'),
    { tool: 'write', path: 'answer.txt', content: '42' },
    shell('ls'),
  ])
  const { arms } = await runArms(root, {
    raw: { agent: agent({ feedback: 'raw' }) },
    structured: { agent: agent({ feedback: 'structured' }) },
  })
  const [raw, structured] = Object.values(arms).map(({ trials }) => trials[0])
  expect(outputs(raw)[0]).toBe('exit code: 0\nstdout:\nfailed\n')
  expect(outputs(structured)[0]).toBe(
    'status: failed\nexit code: 0\noriginal exit code: 2, of `ls nothing 2>&-`\nstdout:\nfailed\n',
  )
  for (const trial of [raw, structured]) {
    expect(trial).toMatchObject({
      toolCalls: 5,
      failedCalls: 2,
      repeatedCalls: 1,
      maskedFailures: 1,
      callsBeforeEdit: 3,
    })
    expect(events(trial, 'tool_call').map(({ intent }) => intent)).toEqual([
      'Check it.',
      'Fail on purpose.',
      undefined,
      undefined,
      undefined,
    ])
  }
})

test('measures a custom agent by its commands, and knows nothing of a command agent', async () => {
  const root = folder({
    ...answerTask(),
    'a.mjs': `export default { async run({ sandbox }) { for (const run of ['false', 'false', 'echo 42 > a']) await sandbox.exec({ run }) } }`,
  })
  const { arms } = await runArms(root, {
    a: { agent: { kind: 'custom', path: 'a.mjs' } },
    b: { agent: { kind: 'command', run: 'false' } },
  })
  expect(arms.a.trials[0]).toMatchObject({
    toolCalls: 3,
    failedCalls: 2,
    repeatedCalls: 1,
    callsBeforeEdit: 2,
    maskedFailures: null,
  })
  expect(arms.b.trials[0]).toMatchObject({ toolCalls: null, failedCalls: null })
})

const toolbox = (tools, root = folder()) => toolboxOf(agentSchema.parse(agent(tools)).tools, root)

test('asks for the intent ahead of the command, whatever the description', async () => {
  const spec = async (intent) =>
    (await toolbox({ intent, descriptions: { shell: 'Mine.' } })).specs[0]
  expect(await spec(true)).toMatchObject({
    description: 'Mine.',
    parameters: { required: ['intent', 'command'] },
  })
  expect(Object.keys((await spec('field')).parameters.properties)).toEqual(['intent', 'command'])
  expect(JSON.stringify(await spec('comment'))).toContain('# comment')
  expect(JSON.stringify(await spec('none'))).not.toMatch(/intent|comment/)
})

test('uses the user’s narrator and tools, and survives their faults', async () => {
  const root = projectCalling(
    [shell('echo a'), shell('echo trip'), { tool: 'count', path: 'notes.txt' }, { tool: 'count' }],
    {
      'narrator.ts': `export default (report, { usual }) => report.stdout === 'trip\\n' ? null.x : { summary: 'Mine. ' + usual.summary, nextSteps: ['Go on.'] }`,
      'tool.ts': `export default { name: 'count', description: 'Counts bytes.', parameters: { type: 'object' },
      async run({ path }, { exec }) { if (!path) throw new Error('Give a path.'); return (await exec({ run: 'wc -c < ' + path })).stdout } }`,
    },
  )
  const trial = await runTrial(root, { agent: agent({ narrator: 'narrator.ts', add: 'tool.ts' }) })
  expect(outputs(trial)).toEqual([
    expect.stringContaining(
      'summary: Mine. The command succeeded.\nsuggested_next_steps:\n- Go on.',
    ),
    expect.stringContaining('summary: The command succeeded.'),
    '8\n',
    'Give a path.',
  ])
  expect(trial).toMatchObject({ termination: 'completed', failedCalls: 1 })
  expect(events(trial, 'note')[0].text).toContain('The narrator failed')
  await expect(toolbox({ add: 'narrator.ts' }, root)).rejects.toThrow(
    "narrator.ts can't be used: its default export",
  )
  await expect(toolbox({ descriptions: { shel: 'x' } })).rejects.toThrow('Did you mean "shell"?')
})
