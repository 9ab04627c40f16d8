import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { writeFiles } from './folders.ts'

/** Runs git in a folder, with none of this machine's settings. */
export function git(root, ...args) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid']
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' }
  return execFileSync('git', [...identity, ...args], {
    cwd: root,
    env,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim()
}

/** Commits these files and all else in the folder, on `main` if it is no repository yet. Gives the id. */
export function commit(root, files = {}, message = 'step') {
  mkdirSync(root, { recursive: true })
  git(root, 'init', '--initial-branch=main')
  writeFiles(root, files)
  git(root, 'add', '--all')
  git(root, 'commit', '--cleanup=verbatim', `--message=${message}`)
  return git(root, 'rev-parse', 'HEAD')
}
