import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { realpathSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import { messageOf } from '../../../base/errors.ts'
import type { Intake } from '../../../base/files/intake.ts'
import { packTree, unpackTree } from '../../../base/files/tar.ts'
import { type Entry, movedInto, type Tree, TreeError } from '../../../base/files/tree.ts'
import { CHANNEL_SCRIPT, execOver } from '../channel.ts'
import { closeOf, isAlive, lastWords, type ProcessResult, resultOfProcess } from '../child.ts'
import { keeperReady } from '../kept.ts'
import { flattened } from '../layers.ts'
import { BASE_ENV } from '../runtimes.ts'
import type { RescuePlan } from '../sandbox.ts'
import {
  type Exit,
  type LiveCommand,
  type Sandbox,
  type SandboxContents,
  SandboxError,
} from '../sandbox.ts'
import type { Engine } from './engine.ts'
import { type Survey, WORKSPACE } from './survey.ts'

const OURS = '/.trials'
const HOME = `${OURS}/home`
// Made here, since the image's user may not be root.
const HARBOR_FOLDERS = ['/solution', '/tests', '/logs/agent', '/logs/artifacts', '/logs/verifier']
const PATIENCE_MS = 15_000

// Process 1. It kills with a builtin, so a full process table can't stop it. When its stdin closes,
// as it does if we are killed, it ends, and the engine removes the container.
const KEEPER = `echo ready
while read -r group; do
  if [ "$group" != all ]; then kill -s KILL -- "-$group" 2>/dev/null; continue; fi
  n=0
  while kill -s KILL -- -1 2>/dev/null && [ $((n += 1)) -lt 100 ]; do sleep 0.02; done
  echo ready
done`

export interface ContainerPlan {
  engine: Engine
  image: string
  survey: Survey
  /** The arguments that start a container, up to its mounts. */
  run: string[]
  /** The working directory, where the work is the whole container. */
  whole?: string
  /** Each command gets these. The container itself doesn't, since a snapshot would keep them. */
  secrets?: Record<string, string>
}

export async function startContainer(
  plan: ContainerPlan,
  contents: SandboxContents,
): Promise<Sandbox> {
  const { engine, image, survey, run } = plan
  const name = `vitest-trials-${randomBytes(6).toString('hex')}`
  const flags = [
    '--interactive',
    '--name',
    name,
    ...mountFlags(contents),
    '--entrypoint',
    survey.shell,
  ]
  const container = new Container(plan, name, engine.spawn([...run, ...flags, image, '-c', KEEPER]))
  try {
    await container.fill(contents)
    return container
  } catch (error) {
    await container.close()
    // While the engine is well, it is the agent that has left a container which can't start.
    const wrecked = contents.snapshot && (await container.engineAnswers())
    throw wrecked ? new SandboxError(messageOf(error), true) : error
  }
}

function mountFlags({ mounts = [], readOnly = [] }: SandboxContents): string[] {
  if (mounts.length === 0) return []
  const field = (text: string) => (/[",]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text)
  const bind = (path: string) =>
    ['type=bind', `source=${realpathSync(path)}`, `target=${path}`, 'readonly'].map(field).join()
  return [
    ...[...new Set(mounts)].flatMap((path) => ['--mount', bind(path)]),
    // The user's files are closed to containers by SELinux, and to id 0 by their modes.
    ...['--security-opt', 'label=disable'],
    ...(readOnly.length > 0 ? [] : ['--cap-add', 'DAC_OVERRIDE']),
  ]
}

/** Its files go in and out as archives, so the engine may be in a virtual machine or elsewhere. */
class Container implements Sandbox {
  readonly workspace: string
  readonly snapshot: Sandbox['snapshot']
  readonly support = `${OURS}/support`
  readonly #plan: ContainerPlan
  readonly #name: string
  readonly #keeper: ChildProcessWithoutNullStreams
  readonly #gone: Promise<number>
  readonly #clients = new Set<ChildProcessWithoutNullStreams>()
  readonly #reference = `localhost/vitest-trials-work:${randomBytes(8).toString('hex')}`
  #used = false
  #ended = false
  #closed: Promise<void> | undefined

  constructor(plan: ContainerPlan, name: string, keeper: ChildProcessWithoutNullStreams) {
    this.workspace = plan.whole ?? WORKSPACE
    this.snapshot = plan.whole ? () => this.#commit() : undefined
    this.#plan = plan
    this.#name = name
    this.#keeper = keeper
    this.#gone = closeOf(keeper)
  }

  async fill({
    workspace: files,
    support = new Map(),
    readOnly = [],
    layers,
    snapshot,
  }: SandboxContents): Promise<void> {
    const { engine, survey, whole } = this.#plan
    await keeperReady(this.#keeper)
    const workspace = flattened(layers?.workspace, files)
    const below = (folder: string, tree: Tree): [string, Entry][] => [
      [folder.slice(1), { type: 'folder' }],
      ...movedInto(folder.slice(1), tree),
    ]
    const folders = [HOME, `${OURS}/tmp`, ...(whole && !snapshot ? HARBOR_FOLDERS : [])]
    // A folder that the image has keeps its owner and mode, unless there are files to put in it.
    const untouched = whole && workspace.size === 0
    const own = whole === '/' ? [...workspace] : below(this.workspace, workspace)
    const tree = new Map([
      ...(untouched ? [] : own),
      ...below(this.support, support),
      ...folders.flatMap((folder) => below(folder, new Map())),
      ...(layers?.home ? below(survey.home ?? HOME, layers.home.tree) : []),
    ])
    // With no capabilities, even id 0 can't change what another user owns.
    const other = survey.user.uid === 0 ? { uid: 65534, gid: 65534 } : { uid: 0, gid: 0 }
    const locked = [this.support, ...readOnly.map((folder) => `${WORKSPACE}/${folder}`)]
    const archive = packTree(tree, (path) => {
      if (`/${path}` === WORKSPACE && readOnly.length > 0) return { ...other, mode: 0o1777 }
      return locked.some((folder) => `/${path}/`.startsWith(`${folder}/`)) ? other : survey.user
    })
    const result = await engine.run(
      ['cp', '--archive=false', '-', `${this.#name}:/`],
      undefined,
      archive,
    )
    if (result.code !== 0)
      throw new SandboxError(`Files could not be copied in: ${lastWords(result)}`)
    if (untouched && !snapshot) await engine.run(['exec', this.#name, 'mkdir', '-p', whole])
  }

  async exec(command: LiveCommand, signal?: AbortSignal): Promise<Exit> {
    if (this.#ended || !isAlive(this.#keeper))
      throw new SandboxError('The sandbox has ended.', this.#used)
    const { engine, survey } = this.#plan
    const { shell, home = HOME, tmp = `${OURS}/tmp` } = survey
    const open = () => {
      const client = engine.spawn([
        'exec',
        '--interactive',
        this.#name,
        shell,
        '-c',
        CHANNEL_SCRIPT,
        shell,
      ])
      this.#clients.add(client)
      const closed = closeOf(client).finally(() => this.#clients.delete(client))
      return { stdin: client.stdin, stdout: client.stdout, stderr: client.stderr, closed }
    }
    const kill = (group: string) => this.#keeper.stdin.write(`${group}\n`)
    const env = { ...BASE_ENV, ...this.#plan.secrets, HOME: home, TMPDIR: tmp }
    const used = this.#used
    const onUse = () => {
      this.#used = true
    }
    return execOver({ workspace: this.workspace, env, open, kill, onUse }, command, signal).catch(
      async (error) => {
        throw new SandboxError(messageOf(error), used && (await this.engineAnswers()))
      },
    )
  }

  async copyOut(intake?: Intake): Promise<Tree> {
    if (this.workspace === '/') throw new TreeError('it is the whole file system')
    await this.#endProcesses()
    const times = intake?.exact ? await this.#exactTimes() : undefined
    const { tree, result } = await this.#copy(this.workspace, intake, { strip: 1, times })
    return tree ?? this.#lost(result)
  }

  async copyPath(path: string): Promise<Tree> {
    const { tree, result } = await this.#copy(path)
    if (tree || (await this.engineAnswers())) return tree ?? new Map()
    return this.#lost(result)
  }

  async #copy(path: string, intake?: Intake, options?: Parameters<typeof unpackTree>[2]) {
    const copy = this.#plan.engine.spawn(['cp', `${this.#name}:${path}`, '-'])
    const { stdout } = copy
    const ending = resultOfProcess(copy, { stdout: false })
    const tree = await unpackTree(stdout, intake, options).catch((error) => {
      copy.kill('SIGKILL')
      if (error instanceof TreeError) throw error
    })
    const result = await ending
    return { tree: (result.code === 0 && tree) || undefined, result }
  }

  rescuePlan(): RescuePlan {
    const { engine, whole } = this.#plan
    const [name, reference] = [this.#name, this.#reference]
    const { line, env } = engine.asLine(
      whole ? ['commit', name, reference] : ['cp', `${name}:${this.workspace}`, '-'],
    )
    return {
      line: `echo all >&3; sleep 1; ${line}${whole ? ` >/dev/null && printf %s ${reference}` : ''}`,
      gives: whole ? 'snapshot' : 'archive of its folder',
      env,
      hold: [this.#keeper.stdin, this.#keeper.stdout, this.#keeper.stderr],
    }
  }

  /** The engine's archive holds whole seconds. So do the times here, where `find` is not GNU's. */
  async #exactTimes(): Promise<Map<string, number>> {
    const find = ['find', this.workspace, '-newermt', '2025-01-01', '-printf', '%T@ %P\\0']
    const client = this.#plan.engine.spawn(['exec', this.#name, ...find])
    client.stderr.resume()
    const stop = globalThis.setTimeout(() => client.kill('SIGKILL'), PATIENCE_MS)
    const [listed] = await Promise.all([text(client.stdout), closeOf(client)])
    clearTimeout(stop)
    const lines = [...listed.matchAll(/([\d.]+) ([^\0]*)\0/g)]
    return new Map(lines.map(([, seconds, path = '']) => [path, Number(seconds)]))
  }

  async #commit(): Promise<string> {
    await this.#endProcesses()
    const reference = this.#reference
    const result = await this.#plan.engine.run(['commit', this.#name, reference])
    return result.code === 0 ? reference : this.#lost(result)
  }

  async #endProcesses(): Promise<void> {
    this.#ended = true
    const swept = keeperReady(this.#keeper).catch(() => {})
    this.#keeper.stdin.write('all\n')
    await Promise.race([swept, this.#gone, setTimeout(PATIENCE_MS, undefined, { ref: false })])
  }

  async #lost(result: ProcessResult): Promise<never> {
    // While the engine is well, it is the agent that has taken the workspace or container down.
    if (await this.engineAnswers())
      throw new TreeError(`it can't be read (${lastWords(result).slice(-200)})`)
    throw new SandboxError(`The engine stopped answering: ${lastWords(result)}`)
  }

  close(): Promise<void> {
    this.#ended = true
    this.#closed ??= this.#remove()
    return this.#closed
  }

  async #remove(): Promise<void> {
    this.#keeper.stdin.end()
    const code = await Promise.race([this.#gone, setTimeout(PATIENCE_MS, -1, { ref: false })])
    if (code !== 0) {
      await this.#plan.engine.run(
        ['rm', '--force', '--volumes', this.#name],
        AbortSignal.timeout(PATIENCE_MS),
      )
    }
    for (const child of [this.#keeper, ...this.#clients]) child.kill('SIGKILL')
  }

  async engineAnswers(): Promise<boolean> {
    return 'cpus' in (await this.#plan.engine.ask(new AbortController().signal))
  }
}
