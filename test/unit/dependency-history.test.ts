import { expect, test } from 'vitest'
import { Git } from '../../src/base/git.ts'
import { DependencyHistory } from '../../src/engine/mine/dependencies.ts'
import { folder } from '../support/folders.ts'
import { commit } from '../support/git.ts'

const FIRST = {
  'Cargo.toml': '[package]\nname = "a"\n[dependencies]\nserde = "1"\n',
  'fuzz/Cargo.toml': '[dependencies]\n',
  'pyproject.toml': '[tool.hatch]\nwidth = 80\n[project.optional-dependencies]\n',
}

test.for([
  ['Cargo.toml', '[features]\nfast = []', true],
  ['Cargo.toml', '[dev-dependencies]\nrand = "1"', false],
  ['fuzz/Cargo.toml', 'afl = "1"', true],
  ['pyproject.toml', 'docs = ["sphinx==8"]', true],
  ['pyproject.toml', 'tests = ["pytest"]', false],
  ['pyproject.toml', '[dependency-groups]\ndev = ["pytest"]', false],
])('after %s gains %j, the setup is shared: %s', async ([path, added, shared]) => {
  const root = folder()
  const first = commit(root, FIRST)
  const second = commit(root, { [path]: FIRST[path] + added })
  const history = new DependencyHistory(new Git(root, { PATH: process.env.PATH }))
  expect(await history.originOf(second)).toBe(shared ? first : second)
})
