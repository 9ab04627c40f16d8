import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runArms, runTrial } from '../support/engine.ts'
import { folder, writeFiles } from '../support/folders.ts'
import { answerTask } from '../support/project.ts'

/** A stand-in for uv, in a prefix that also holds something of the user's. */
function installed(version, prefix = folder()) {
  writeFiles(prefix, {
    'bin/uv': `#!/bin/sh\n. ${prefix}/lib/uv.sh`,
    'lib/uv.sh': `case $1 in
      --version) echo uv ${version};;
      fetch) [ -z "$UV_OFFLINE" ] && mkdir "$HOME/.cache" && echo 42 > "$HOME/.cache/answer";;
      use) [ "$UV_OFFLINE" ] && cat "$HOME/.cache/answer";;
    esac`,
    token: 'private',
  })
  chmodSync(join(prefix, 'bin/uv'), 0o755)
  return { prefix, env: { PATH: `${prefix}/bin:${process.env.PATH}` } }
}

function taskWith(yaml) {
  const files = answerTask()
  return folder({
    ...files,
    'tasks/answer/task.yaml': `${files['tasks/answer/task.yaml']}\n${yaml}`,
    'tasks/answer/hidden/check.sh': `uv use | cmp -s - answer.txt || printf 'not '; echo ok 1`,
  })
}

const arm = (run, more = {}) => ({ agent: { kind: 'command', run }, ...more })

test('gives setup, agent and grader a tool with its libraries and downloads, and nothing beside it', async () => {
  const { prefix, env } = installed('1.2.3')
  const root = taskWith('tools: [uv]\nsetup: uv fetch')
  const run = `uv use > answer.txt; echo 0 > ~/.cache/answer; cat ${prefix}/token 2>&-; true`
  const { arms } = await runArms(root, { a: arm(run, { n: 2 }) }, { env })
  for (const trial of arms.a.trials) {
    expect(trial).toMatchObject({ testsPassed: true })
    expect(trial.reply ?? '').not.toContain('private')
    expect(trial.diff.match(/^\+\+\+ .*/gm)).toEqual(['+++ b/answer.txt'])
  }
})

test('runs trials again for a tool’s new minor version, and not for a patch', async () => {
  const root = taskWith('tools: [uv]\nsetup: uv fetch')
  const reusedWith = async (version) =>
    (await runTrial(root, arm('true'), installed(version))).reused
  expect([await reusedWith('1.2.3'), await reusedWith('1.2.4'), await reusedWith('1.3.0')]).toEqual(
    [false, true, false],
  )
})

test('refuses a missing or broken tool before any trial, with the fix', async () => {
  await expect(runTrial(taskWith('tools: [no-such-tool]'), arm('true'))).rejects.toThrow(
    'needs no-such-tool, which is not on PATH. Install it',
  )
  const { prefix, env } = installed('1.2.3')
  writeFiles(prefix, { 'lib/uv.sh': `cat ${prefix}/token` })
  await expect(runTrial(taskWith('tools: [uv]'), arm('true'), { env })).rejects.toThrow(
    "The host's uv does not run there",
  )
  await expect(runTrial(taskWith('setup: no-such-tool'), arm('true'))).rejects.toThrow(
    'goes under "tools"',
  )
})
