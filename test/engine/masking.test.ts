import fc from 'fast-check'
import { expect, test } from 'vitest'
import { quote } from '../../src/base/shell.ts'
import { execUnmasking } from '../../src/parts/agent/builtin/masking.ts'
import { open, provider } from '../support/sandboxes.ts'

const FAIL = "sh -c 'exit 3'"

async function shell(context) {
  const sandbox = await open(provider(context, 'unshare'))
  await sandbox.exec({ run: 'echo y > f' })
  const exec = (command) => sandbox.exec(command)
  return { exec, watched: (run) => execUnmasking(exec, { run }) }
}

const MASKED = `X && echo ok || echo failed
X || true
X || :
X || exit 0
X 2>/dev/null || { echo failed >&2; true; }
X; echo "exit=$?"
X; ls
X | tail -n 1
X | grep -v a | cat
true && X && echo ok || echo failed
(cd / && X) || echo failed
{ X; } > /dev/null || true
for i in 1 2; do X || echo "$i failed"; done
if true; then X; echo after; fi
set -e; X || true
set -o pipefail; X | cat || true
# Try it.⏎X # a remark⏎echo 日本語
X <<END || echo failed⏎a; b || c⏎END`

const HANDLED = `if grep -q x f; then echo yes; else echo no; fi
if X; then echo ok; else echo failed; fi
if X | cat; then echo ok; fi
while X; do :; done; echo over
! X; echo after
X || ls
X || echo default > g
X; code=$?; [ $code = 3 ]
X; if [ $? != 0 ]; then ls; fi
grep -q x f && echo found || echo absent
[ -f nothing ] && echo yes || echo no
command -v nothing || echo absent
grep x f | wc -l
yes | head -n 1
X & wait; echo after
echo "X || true"
cat <<END⏎X || true⏎END
true && echo ok || echo failed
X; echo \${PIPESTATUS[0]}`

const linesOf = (text) =>
  text.split('\n').map((line) => line.replaceAll('X', FAIL).replaceAll('⏎', '\n'))

test('reports the original exit code where the rest of the line hides it, and changes nothing', async (context) => {
  const { exec, watched } = await shell(context)
  for (const run of linesOf(MASKED)) {
    const { masked, ...exit } = await watched(run)
    expect(masked, run).toEqual([{ command: expect.stringContaining(FAIL), code: 3 }])
    expect(exit, run).toEqual(await exec({ run }))
  }
  expect((await watched('grep x nowhere || true')).masked).toMatchObject([{ code: 2 }])
  expect((await exec({ run: 'ls -A $TMPDIR' })).stdout).toBe('')
})

test('reports nothing for a failure that the line handles, or that the shell reports', async (context) => {
  const { exec, watched } = await shell(context)
  for (const run of linesOf(`${HANDLED}\nX && echo ok\nX || exit 4\nX || true; if (`)) {
    expect(await watched(run), run).toEqual({ ...(await exec({ run })), masked: [] })
  }
})

test('sees a failure under a plain sh too', async (context) => {
  const { exec } = await shell(context)
  const inSh = ({ run }) => exec({ run: `sh -c ${quote(run)}` })
  const { masked, stdout } = await execUnmasking(inSh, { run: `${FAIL} && echo ok || echo failed` })
  expect([masked, stdout]).toEqual([[{ command: FAIL, code: 3 }], 'failed\n'])
})

test('gives the output and exit code of the untouched line, whatever the line is', async (context) => {
  const { exec, watched } = await shell(context)
  const { list } = fc.letrec((tie) => ({
    command: fc.oneof(
      { depthSize: 'small', withCrossShrink: true, maxDepth: 3 },
      fc.constantFrom(
        'false',
        'true',
        'ls f',
        'nothing a',
        'echo $? $_ $LINENO',
        'cd ..',
        'x=$(false)',
        'exit 5',
        'set -e',
        'set -u',
        '! ls f',
        'ls f | false',
        'false | cat',
        'echo "$x" $PWD',
      ),
      fc
        .tuple(
          fc.constantFrom(
            '( @ )',
            '{ @; }',
            'if false; then :; else @; fi',
            'for i in 1 2; do @; done',
          ),
          tie('list'),
        )
        .map(([frame, inner]) => frame.split('@').join(inner)),
    ),
    list: fc
      .array(fc.tuple(fc.constantFrom(' && ', ' || ', '; ', '\n'), tie('command')), {
        minLength: 1,
        maxLength: 4,
      })
      .map((parts) => parts.flat().slice(1).join('')),
  }))
  const same = async (line) => {
    const run = `: start; ${line}`
    const { masked: _, ...exit } = await watched(run)
    expect(exit).toEqual(await exec({ run }))
  }
  await fc.assert(fc.asyncProperty(list, same), {
    seed: 7,
    numRuns: 100,
  })
})
