import type { Git } from '../../base/git.ts'

// Walks a repository's history, newest first, as changes that could each be a task.

const PAGE = 200

interface ChangedFile {
  path: string
  /** Lines added and removed. 0 for a binary file. */
  lines: number
}

/** One commit, or one merged branch as a whole. */
export interface HistoryStep {
  commit: string
  /** Its first parent. Absent for a first commit, and at the edge of a shallow clone. */
  base: string | undefined
  /** The tip of the branch that it merges. */
  merged: string | undefined
  timeMs: number
  files: ChangedFile[]
}

interface Walk {
  git: Git
  sinceMs: number
  /** Whether a merged branch is better taken commit by commit. */
  splits(step: HistoryStep): Promise<boolean>
}

/** `range` is in git's words, such as a tip, or `[tip, ^base]`. */
export async function* stepsOfHistory(range: string[], walk: Walk): AsyncGenerator<HistoryStep> {
  for (let skip = 0; ; skip += PAGE) {
    const page = await readPage(walk.git, range, skip)
    for (const step of page) {
      if (step.timeMs < walk.sinceMs) return
      if (step.merged && (await walk.splits(step)))
        yield* stepsOfHistory([step.merged, `^${step.base}`], walk)
      else yield step
    }
    if (page.length < PAGE) return
  }
}

async function readPage(git: Git, range: string[], skip: number): Promise<HistoryStep[]> {
  const flags = [
    '--first-parent',
    '--parents',
    '--timestamp',
    `--skip=${skip}`,
    `--max-count=${PAGE}`,
  ]
  const listed = String(await git.run(['rev-list', ...flags, ...range, '--']))
  const steps = (listed.match(/.+/g) ?? []).map((line): HistoryStep => {
    const [seconds, commit = '', base, merged] = line.split(' ')
    return { commit, base, merged, timeMs: 1000 * Number(seconds), files: [] }
  })
  const pairs = steps.flatMap(({ commit, base }) => (base ? `${commit} ${base}\n` : []))
  const args = ['diff-tree', '--stdin', '-r', '-z', '--numstat', '--no-renames']
  let current: HistoryStep | undefined
  for (const field of String(await git.run(args, pairs.join(''))).split('\0')) {
    const [, added, removed, path] = /^([\d-]+)\t([\d-]+)\t(.*)$/s.exec(field) ?? []
    if (path === undefined) current = steps.find(({ commit }) => commit === field.trim())
    else current?.files.push({ path, lines: (Number(added) || 0) + (Number(removed) || 0) })
  }
  return steps
}

/** Whether the merged branch has had branches of its own merged into it, as a release branch has. */
export async function mergesOthers(git: Git, { base, merged }: HistoryStep): Promise<boolean> {
  const listed = String(await git.run(['rev-list', '--parents', `${base}..${merged}`, '--']))
  const rows = (listed.match(/.+/g) ?? []).map((line) => line.split(' '))
  const own = new Set(rows.map(([commit]) => commit))
  return rows.some(([, , second]) => own.has(second))
}

/** The commit's message, and then those of the branch that it merges, oldest first. */
export async function messagesOf(
  git: Git,
  { commit, base, merged }: HistoryStep,
): Promise<string[]> {
  const read = async (...range: string[]) => {
    const flags = ['-z', '--format=%B', '--encoding=UTF-8', '--no-show-signature', '--reverse']
    return String(await git.run(['log', ...flags, ...range, '--']))
      .split('\0')
      .filter(Boolean)
  }
  const own = await read('--max-count=1', commit)
  return merged ? [...own, ...(await read('--no-merges', `${base}..${merged}`))] : own
}
