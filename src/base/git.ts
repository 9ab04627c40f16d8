import { SetupError } from './errors.ts'
import { Intake } from './files/intake.ts'
import { staysInside } from './files/paths.ts'
import { fileEntry, type Tree, TreeError } from './files/tree.ts'
import { runProgram } from './program.ts'

// Inside a git hook these are set, and would point every command at the hook's repository.
const REDIRECTING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY)$/

export class GitError extends Error {}

/** The user's git, in one folder. */
export class Git {
  readonly #cwd: string
  readonly #env: NodeJS.ProcessEnv
  readonly #signal: AbortSignal | undefined

  constructor(cwd: string, env: NodeJS.ProcessEnv, signal?: AbortSignal) {
    const kept = Object.entries(env).filter(([name]) => !REDIRECTING.test(name))
    this.#cwd = cwd
    this.#env = {
      ...Object.fromEntries(kept),
      GIT_TERMINAL_PROMPT: '0',
      GIT_LITERAL_PATHSPECS: '1',
    }
    this.#signal = signal
  }

  /** Rejects with a `GitError` that holds git's own words. */
  async run(args: string[], input: string | Buffer = ''): Promise<Buffer> {
    const ended = await runProgram('git', args, {
      cwd: this.#cwd,
      env: this.#env,
      cancelSignal: this.#signal,
      input,
      encoding: 'buffer',
      maxBuffer: Infinity,
      stripFinalNewline: false,
      reject: false,
    })
    if (!ended.failed) return Buffer.from(ended.stdout)
    this.#signal?.throwIfAborted()
    if (ended.code === 'ENOENT') throw new SetupError('git is not on PATH. Install it.')
    throw new GitError(new TextDecoder().decode(ended.stderr).trim())
  }

  /** A clone in CI often has a branch only as `origin/<ref>`. Nothing where neither exists. */
  async commitOf(ref: string): Promise<string | undefined> {
    for (const name of [ref, `origin/${ref}`]) {
      try {
        const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`]
        return (await this.run(args)).toString().trim()
      } catch (error) {
        if (!(error instanceof GitError) || error.message.startsWith('fatal:')) throw error
      }
    }
    return undefined
  }

  /** A commit's first parent, even where a shallow clone lacks it. Nothing for a first commit. */
  async parentOf(commit: string): Promise<string | undefined> {
    const [header = ''] = String(await this.run(['cat-file', 'commit', commit])).split('\n\n')
    return /^parent (\w+)$/m.exec(header)?.[1]
  }

  /** The submodules of a commit. A `url` is undefined where `.gitmodules` has none. */
  async submodules(commit: string) {
    const listing = String(await this.run(['ls-tree', '-r', '-z', commit]))
    const links = [...listing.matchAll(/(?:^|\0)160000 commit (\w+)\t([^\0]*)/g)]
    if (links.length === 0) return []
    const config = await this.run([
      'config',
      '-z',
      '--blob',
      `${commit}:.gitmodules`,
      '--list',
    ]).catch((error) => {
      if (!(error instanceof GitError)) throw error
      return ''
    })
    const values = [...String(config).matchAll(/submodule\.([^\0\n]*)\.(path|url)\n([^\0]*)/g)]
    return links.map(([, id = '', path = '']) => {
      const name = values.find(([, , key, value]) => key === 'path' && value === path)?.[1]
      const url = values.find(([, own, key]) => key === 'url' && own === name)?.[3]
      return { id, path, name, url }
    })
  }

  /**
   * A commit's files at or below `path`, exactly as committed, by their paths from this folder. A
   * submodule is an empty folder. Rejects with a `TreeError` where they are too many.
   */
  async files(commit: string, path = '.', pick = (paths: string[]) => paths): Promise<Tree> {
    const listing = await this.run(['ls-tree', '-r', '-l', '-z', commit, '--', path])
    const rows = [...listing.toString().matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0/g)]
    const picked = new Set(pick(rows.map((row) => row[4] ?? '')))
    const blobs = rows
      .map(([, mode, id, size, name = '']) => ({ mode, id, size: Number(size) || 0, name }))
      .filter(({ name }) => picked.has(name))
    const intake = new Intake()
    let total = 0
    for (const { name, size } of blobs) {
      total += size
      intake.admit(name, total)
    }
    const wanted = blobs.filter(({ mode }) => mode !== '160000')
    const contents = await this.run(
      ['cat-file', '--batch'],
      wanted.map((b) => `${b.id}\n`).join(''),
    )
    let at = 0
    for (const { mode, size, name } of blobs) {
      if (!staysInside(name.replace(/^(\.\.\/)+/, ''))) throw new TreeError(`it names ${name}`)
      if (mode === '160000') {
        intake.add(name, { type: 'folder' })
        continue
      }
      const start = contents.indexOf('\n', at) + 1
      const bytes = contents.subarray(start, start + size)
      at = start + size + 1
      if (mode === '120000') intake.add(name, { type: 'link', target: bytes.toString() })
      else intake.add(name, fileEntry(bytes, mode === '100755'))
    }
    return intake.finish()
  }
}

export function missingRef(ref: string): string {
  return `there is no commit "${ref}". Check the name. In a shallow clone, as CI makes, fetch it first: git fetch origin ${ref}:refs/remotes/origin/${ref}`
}
