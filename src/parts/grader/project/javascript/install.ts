// Tells from a repository's lock file how its packages are installed.
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import { quote } from '../../../../base/shell.ts'
import { inFolder, upwardFrom } from '../folders.ts'
import type { ProjectRunner } from '../test-runner.ts'
import { dependenciesIn, manifestIn, workspacesOf } from './manifest.ts'

type Install = NonNullable<ProjectRunner['install']>

const LOCK_FILES = [
  ['pnpm', 'pnpm-lock.yaml'],
  ['yarn', 'yarn.lock'],
  ['npm', 'package-lock.json'],
  ['npm', 'npm-shrinkwrap.json'],
] as const

/** The last pnpm that reads each old version of its lock file. */
const PNPM_FOR_LOCK: Record<string, number> = { 5: 7, 6: 8 }

/** Gives undefined where the repository has nothing to install. */
export function installOf(starter: Tree, cwd: string): Install | undefined {
  const folders = upwardFrom(cwd).filter((folder) => manifestIn(starter, folder))
  const folder =
    folders.find((one) => LOCK_FILES.some(([, name]) => starter.has(inFolder(one, name)))) ??
    folders.find((one) => workspacesOf(starter, one).length > 0) ??
    folders.find((one) => dependenciesIn(starter, one).length > 0)
  if (folder === undefined) return undefined
  const { run, tools } = installIn(starter, folder)
  return { run: folder ? `cd ${quote(folder)} && ${run}` : run, tools }
}

function installIn(starter: Tree, folder: string): Install {
  const read = (name: string) => textAt(starter, inFolder(folder, name))
  const [, named, version = ''] =
    /^(npm|pnpm|yarn)@([\w.-]+)/.exec(manifestIn(starter, folder)?.packageManager ?? '') ?? []
  const [locked, lockFile] =
    LOCK_FILES.find(([manager, name]) => (named ?? manager) === manager && read(name)) ?? []
  const lock = lockFile && read(lockFile)
  const manager = named ?? locked ?? (read('pnpm-workspace.yaml') ? 'pnpm' : 'npm')

  if (manager === 'npm') {
    return { run: lock ? 'npm ci' : 'npm install --no-package-lock', tools: [] }
  }
  if (manager === 'pnpm') {
    const older = PNPM_FOR_LOCK[/^lockfileVersion: \W?(\d+)/m.exec(lock ?? '')?.[1] ?? '']
    const pnpm = older && !named ? `npx --yes pnpm@${older}` : 'pnpm'
    // The host's pnpm stays where it can read the lock file, since a pinned one may need a later Node.
    const pinned = named ? ` --config.manage-package-manager-versions=${Boolean(older)}` : ''
    return { run: `${pnpm} install --${lock ? 'frozen' : 'no'}-lockfile${pinned}`, tools: ['pnpm'] }
  }
  const isBerry = named ? !version.startsWith('1.') : /^__metadata:/m.test(lock ?? '')
  if (!isBerry) {
    return { run: `yarn install --${lock ? 'frozen' : 'no'}-lockfile`, tools: ['yarn'] }
  }
  // Yarn 1 hands over to a later Yarn only where the repository holds a copy of that.
  const yarn = /^\uFEFF?yarnPath:/m.test(read('.yarnrc.yml') ?? '')
    ? 'yarn'
    : `npx --yes --package @yarnpkg/cli-dist@${version || 4} yarn`
  // Without node_modules, the runner's packages could not be told from the agent's.
  const linker = `echo 'nodeLinker: node-modules' >> ~/.yarnrc.yml && YARN_NODE_LINKER=node-modules`
  return { run: `${linker} ${yarn} install${lock ? ' --immutable' : ''}`, tools: ['yarn'] }
}
