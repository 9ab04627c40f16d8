// The figures of docs/performance.md: what installing the package adds to a project that has Vitest.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { conclude, emptyFolder, repository } from './project.mjs'

const root = emptyFolder()
const run = (cwd, program, ...args) => String(execFileSync(program, args, { cwd }))

function weightAfterInstalling(source) {
  run(root, 'npm', 'install', '--save-dev', '--no-audit', '--no-fund', '--silent', source)
  const { packages } = JSON.parse(readFileSync(join(root, 'node_modules/.package-lock.json')))
  const kibibytes = Number.parseInt(run(root, 'du', '-sk', 'node_modules'), 10)
  return { count: Object.keys(packages).length, megabytes: (kibibytes * 1024) / 1e6 }
}

run(root, 'npm', 'init', '--yes')
const file = run(repository, 'npm', 'pack', '--silent', '--pack-destination', root).trim()
const { version } = JSON.parse(readFileSync(join(repository, 'node_modules/vitest/package.json')))
const before = weightAfterInstalling(`vitest@${version}`)
const after = weightAfterInstalling(join(root, file))

conclude('Weight, against the most that is allowed', [
  { measure: 'packages', ours: after.count - before.count, against: 110, atMost: 1 },
  { measure: 'MB on disk', ours: after.megabytes - before.megabytes, against: 140, atMost: 1 },
])
