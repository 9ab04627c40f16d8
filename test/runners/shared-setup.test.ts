import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findProgram } from '../../src/base/files/paths.ts'
import { runTrial } from '../support/engine.ts'
import { installingEnv } from '../support/fixes.ts'
import { folder, writeFiles } from '../support/folders.ts'
import { commit } from '../support/git.ts'
import { need } from '../support/programs.ts'

test('builds again what a shared setup built from an older commit', async (context) => {
  need(context, 'cargo', findProgram('cargo', process.env.PATH))
  const root = folder()
  const repo = join(root, 'repo')
  const version = (n) => ({
    'src/lib.rs': `pub const N: u8 = ${n};\n`,
    'tests/n.rs': `#[test]\nfn is_${n}() { assert_eq!(counter::N, ${n}) }\n`,
  })
  const manifest = '[package]\nname = "counter"\nversion = "1.0.0"\nedition = "2021"\n'
  const first = commit(repo, { 'Cargo.toml': manifest, '.gitignore': 'target\n', ...version(1) })
  commit(repo, version(2))
  const fix = commit(repo, version(3))
  writeFiles(root, {
    'task/spec.md': 'Count on.\n',
    'task/task.yaml': `fix: { git: repo, commit: "${fix}", setupAt: "${first}" }`,
  })
  const agent = { kind: 'command', run: 'cargo test 2>&1' }
  const trial = await runTrial(root, { task: 'task', agent }, { env: installingEnv() })
  expect(trial.reply).toContain('test is_2 ... ok')
  expect(trial.testResults).toMatchObject([
    { status: 'failed', message: expect.stringContaining('left: 2') },
  ])
})
