// Makes a workspace a git repository that has one commit, and so no history to give anything away.
import { join } from 'node:path'
import { asStarter } from '../../base/files/attributes.ts'
import { readTree } from '../../base/files/disk.ts'
import {
  filterTree,
  hashTree,
  isAtOrBelow,
  overlay,
  replaceFolder,
  type Tree,
  treeOf,
} from '../../base/files/tree.ts'
import { Git } from '../../base/git.ts'
import { inScratchFolder, removeFolder } from '../sandbox/scratch.ts'
import type { CheckoutContext } from './remote.ts'
import type { Task } from './task.ts'

// All of it is fixed, so that the commit's id tells nothing and is the same on every machine.
const AUTHOR = 'developer <developer@example.invalid> 1704067200 +0000'
const MESSAGE = 'Initial commit\n'
const SETTINGS = treeOf({
  HEAD: 'ref: refs/heads/main\n',
  config:
    '[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n[user]\n\tname = developer\n\temail = developer@example.invalid\n[gc]\n\tauto = 0\n',
  'info/exclude': 'node_modules\n.venv\n__pycache__\n',
})
const BARE_ENV = { GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null' }

export const isInGitFolder = (path: string) => /(^|\/)\.git(\/|$)/.test(path)

export const hasPath = ({ starter }: Task, path: string) =>
  [...starter.keys()].some((own) => isAtOrBelow(own, path))

/** The hash of a task's files. The bytes of a `.git` that we made depend on the version of git. */
export function hashWorkspace({ madeRepository }: Task, files: Tree): string {
  return hashTree(madeRepository ? filterTree(files, (path) => !isInGitFolder(path)) : files)
}

/** The `.git` folder, by its paths from the workspace, of a repository that holds these files. */
export function gitFolderFor(files: Tree, { env, signal }: CheckoutContext): Promise<Tree> {
  return inScratchFolder(async (folder) => {
    const git = new Git(folder, { PATH: env.PATH ?? process.env.PATH, ...BARE_ENV }, signal)
    await git.run(['init', '--quiet', '--template='])
    await git.run(['fast-import', '--quiet'], importStream(files))
    await git.run(['read-tree', 'main'])
    const made = filterTree(readTree(join(folder, '.git')), (path) => !path.startsWith('logs/'))
    await removeFolder(folder)
    return replaceFolder(new Map(), '.git', overlay(made, SETTINGS))
  })
}

function importStream(files: Tree): Buffer {
  const data = (bytes: Buffer) => [Buffer.from(`data ${bytes.length}\n`), bytes, Buffer.from('\n')]
  const changes = [...files].flatMap(([path, entry]) => {
    if (isInGitFolder(path) || (entry.type !== 'file' && entry.type !== 'link')) return []
    const mode = entry.type === 'link' ? '120000' : entry.executable ? '100755' : '100644'
    const name = path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')
    const bytes = entry.type === 'link' ? Buffer.from(entry.target) : entry.bytes
    return [Buffer.from(`M ${mode} inline "${name}"\n`), ...data(bytes)]
  })
  const header = Buffer.from(`commit refs/heads/main\ncommitter ${AUTHOR}\n`)
  return Buffer.concat([header, ...data(Buffer.from(MESSAGE)), ...changes])
}

/**
 * Lays an arm's files over the starter as the setup left it. They go into the one commit too, since
 * `git status` would otherwise point the agent at its treatment.
 */
export async function withArmFiles(
  task: Task,
  setUp: Tree,
  { files, without }: { files: Tree; without: string[] },
  context: CheckoutContext,
): Promise<Tree> {
  const isKept = (path: string) => !without.some((gone) => isAtOrBelow(path, gone))
  // What a setup has touched lies under the workspace, where only a deletion reaches it.
  const deleted = task.setup ? without.filter((path) => hasPath(task, path)) : []
  const workspace = overlay(
    filterTree(setUp, isKept),
    new Map(deleted.map((path) => [path, { type: 'absent' }])),
    task.container ? files : asStarter(files),
  )
  if (!task.madeRepository || files.size + without.length === 0) return workspace
  const isHistory = (path: string) => /^\.git\/(objects\/|refs\/|index$)/.test(path)
  const history = await gitFolderFor(overlay(filterTree(task.starter, isKept), files), context)
  return overlay(
    filterTree(workspace, (path) => !isHistory(path)),
    asStarter(filterTree(history, isHistory)),
  )
}
