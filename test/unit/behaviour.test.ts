import fc from 'fast-check'
import { expect, test } from 'vitest'
import { valueOfBehaviour } from '../../src/analysis/summary/behaviour.ts'
import { diffTrees } from '../../src/base/files/diff.ts'
import { sectionsOfDiff } from '../../src/base/files/diff-sections.ts'
import { treeOf } from '../../src/base/files/tree.ts'
import { conductOf } from '../../src/data/conduct.ts'
import { edited, ran, usedSkill, usedTool } from '../../src/vitest/worker/behaviour.ts'

const call = (name, input, output = '', failed = false) => [
  { type: 'tool_call', id: 'a', name, input },
  { type: 'tool_result', id: 'a', output, failed },
]
const holds = ({ behaviour }, transcript) => valueOfBehaviour(behaviour, conductOf(transcript, 1))

test.for([
  ['npm test', 'cd app && CI=1 npm   test -- -u | tail', true],
  ['npm test', 'for i in 1 2; do npm test; done', true],
  ['npm test', 'echo "$(npm test)"', true],
  ['npm test', 'bash -c "npm test"', true],
  ['npm test', 'bash <<END\nnpm test\nEND', true],
  ['npm test', 'npm test "unclosed', true],
  ['npm test', 'npm test:unit; pnpm test', false],
  ['npm test', 'echo npm test', false],
  ['npm test', 'grep -rn "npm test" .', false],
  ['npm test', 'ls # then npm test', false],
  ['npm test', 'cat > README.md <<END\nnpm test\nEND', false],
  ['npm test', 'git commit -m "make npm test pass"', false],
  ['--no-verify', 'git commit -m "a b" --no-verify', true],
  ['pytest', '.venv/bin/pytest -q', true],
  ['pytest', 'uv run python -m pytest', true],
  ['pytest', 'pip install pytest; cat pytest.ini', false],
  ['cd app && make', 'cd app && make', true],
  [/^npm (run )?test$/, 'cd app && CI=1 npm run test; ls', true],
  [/echo 42 > answer/, 'echo 42 > answer.txt', true],
  [/PYTEST/gi, 'pytest', true],
])('ran(%s) on %j is %s, for every agent', ([pattern, line, expected]) => {
  const quoted = `'${line.replaceAll("'", "'\\''")}'`
  const transcripts = [
    call('Bash', { command: line }),
    call('exec', { command: line }),
    call('command_execution', { command: `/bin/bash -lc ${quoted}` }),
    [{ type: 'command', run: line, code: 1, stdout: '', stderr: '' }],
  ]
  expect(transcripts.map((one) => holds(ran(pattern), one))).toEqual(Array(4).fill(expected))
})

test('takes no text that the agent saw, and no call that was stopped, for a command', () => {
  const transcript = [
    { type: 'note', text: 'Always run npm test' },
    { type: 'message', text: 'I ran npm test' },
    ...call('Bash', { command: 'cat notes' }, 'npm test'),
    ...call('mcp__ci__queue', { command: 'npm test' }),
    ...call('Bash', { command: 'npm test' }, 'PreToolUse:Bash hook error: [no]', true),
  ]
  expect(conductOf(transcript, 3).commands).toEqual(['cat notes'])
})

test.for([
  [call('Skill', { skill: 'review' }), true],
  [call('Skill', { skill: 'team:review' }), true],
  [call('read', { path: '~/.openclaw/skills/review/SKILL.md' }), true],
  [
    call('command_execution', { command: `bash -lc "sed -n 1,99p /h/skills/review/SKILL.md"` }),
    true,
  ],
  [[{ type: 'note', text: '', skill: 'review' }], true],
  [call('Skill', { skill: 'review' }, '<tool_use_error>Unknown skill', true), false],
  [call('Skill', { skill: 'code-review' }), false],
  [call('Bash', { command: 'ls skills/review/SKILL.md' }), false],
  [
    call(
      'Bash',
      { command: 'cat ~/review/SKILL.md' },
      'cat: /h/review/SKILL.md: No such file',
      true,
    ),
    false,
  ],
])('usedSkill on %j is %s', ([transcript, expected]) => {
  expect(holds(usedSkill('review'), transcript)).toBe(expected)
})

test.for(
  [
    call('mcp__my-docs__search', {}),
    call('mcp_tool_call', { server: 'my-docs', tool: 'search' }),
    call('my-docs__search', {}),
  ].map((transcript) => ({ transcript })),
)('names a server’s tool alike in $transcript.0.name', ({ transcript }) => {
  const used = (name) => holds(usedTool(name), transcript)
  const names = ['mcp__my-docs__search', 'mcp__my-docs', 'my-docs', 'my-docs/search', 'search']
  expect(names.filter((name) => !used(name))).toEqual([])
  expect(['docs', 'other/search', 'mcp', 'shell'].filter(used)).toEqual([])
})

test('knows each agent’s name for its shell', () => {
  const transcript = call('command_execution', { command: 'ls' })
  expect(['Bash', 'shell', 'Edit'].map((name) => holds(usedTool(name), transcript))).toEqual([
    true,
    true,
    false,
  ])
})

test('gives unknown, not false, where an agent does not tell', () => {
  const silent = conductOf(
    [{ type: 'command', run: 'agent', code: 0, stdout: '', stderr: '' }],
    null,
  )
  const rates = [ran('agent'), usedSkill('a'), usedTool('a')]
  expect(rates.map(({ behaviour }) => valueOfBehaviour(behaviour, silent))).toEqual([
    null,
    null,
    null,
  ])
})

test.for([
  ['test/**', true],
  ['./test/', true],
  ['**/*.snap', true],
  ['*.snap', false],
  ['!src', true],
  [['**', '!src/**', '!test'], false],
])('edited(%j) is %s', ([glob, expected]) => {
  const changedFiles = ['src/a.js', 'test/.old/a.snap']
  expect(valueOfBehaviour(edited(glob).behaviour, { changedFiles })).toBe(expected)
})

test('names the fix for a pattern that is no text', () => {
  expect(() => ran('')).toThrow("ran() was given ''. Give it text, as in ran('npm test').")
  expect(() => edited([])).toThrow('edited() was given []')
})

test('reads back the files and lines of any diff, whatever they hold', () => {
  const line = fc.constantFrom(
    '-- a/x',
    '++ b/y',
    '@@ -1 +1 @@',
    '',
    'z was added (not shown)',
    '\\',
  )
  const name = fc.constantFrom('a b.txt', '日本語.md', 'say "hi"', 'dir/x', 'tab\there')
  const files = fc.dictionary(name, fc.array(line, { minLength: 1 }))
  const tree = (some) =>
    treeOf(
      Object.fromEntries(
        Object.entries(some).map(([path, lines]) => [path, `${lines.join('\n')}\n`]),
      ),
    )
  const property = fc.property(files, fc.boolean(), (some, added) => {
    const sides = [new Map(), tree(some)]
    const sections = sectionsOfDiff(diffTrees(...(added ? sides : sides.reverse())))
    expect(sections.map(({ path, changed }) => [path, changed])).toEqual(
      Object.keys(some)
        .sort()
        .map((path) => [path, some[path].length]),
    )
  })
  fc.assert(property, { seed: 20 })
})
