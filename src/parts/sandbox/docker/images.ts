import { join } from 'node:path'
import { SetupError } from '../../../base/errors.ts'
import { writeTree } from '../../../base/files/disk.ts'
import { packageFile } from '../../../base/files/package.ts'
import { hashTree, type Tree, treeOf } from '../../../base/files/tree.ts'
import { parseJson } from '../../../base/lines.ts'
import { quote } from '../../../base/shell.ts'
import type { TaskImage } from '../../../data/container.ts'
import type { BackendContext } from '../backend.ts'
import { lastWords } from '../child.ts'
import { inScratchFolder, removeFolder } from '../scratch.ts'
import type { Engine } from './engine.ts'
import type { DockerSettings } from './options.ts'

/** Where our layer puts a Node of its own, and npm packages. */
export const TOOLS = '/opt/vitest-trials'

const NODE_IMAGE = 'docker.io/library/node:24-bookworm-slim'

export interface Image {
  id: string
  /** What a Dockerfile can start from, which an id is not. */
  reference: string
  /** The image's name in messages. */
  title: string
}

/** Finds, pulls and builds images. One of ours is built once for each version of its files. */
export class Images {
  readonly #engine: Engine
  readonly #settings: DockerSettings
  readonly #context: BackendContext

  constructor(engine: Engine, settings: DockerSettings, context: BackendContext) {
    this.#engine = engine
    this.#settings = settings
    this.#context = context
  }

  /** The task's, else the plugin's, else ours. */
  base(own: TaskImage | undefined): Promise<Image> {
    if (own && 'context' in own)
      return this.#built(own.context, "the task's image", 'Fix its Dockerfile.')
    const name = own?.name ?? this.#settings.image
    if (name) return this.#named(name)
    const files = treeOf({ Dockerfile: packageFile('runners/Dockerfile') })
    const advice = 'It needs the network once. Or name an image: trials({ docker: { image } }).'
    return this.#built(files, 'the default image', advice)
  }

  /** Adds Node and these packages under `TOOLS`, and changes nothing else, not even PATH. */
  async withTools(base: Image, packages: string[]): Promise<Image> {
    const install = ` && npm install --no-audit --no-fund ${packages.map(quote).join(' ')}`
    const Dockerfile = `FROM ${NODE_IMAGE} AS tools
ARG npm_config_registry
WORKDIR ${TOOLS}
RUN cp "$(node -p process.execPath)" node && echo '{}' > package.json${packages.length > 0 ? install : ''}
# ${base.id}
FROM ${base.reference}
COPY --from=tools ${TOOLS} ${TOOLS}
`
    const title = `${base.title} with ${packages.join(', ') || 'Node'}`
    const advice = 'It needs the network once. Or use an image that already has it.'
    return { ...(await this.#built(treeOf({ Dockerfile }), title, advice)), title: base.title }
  }

  /** Where an image's commands start. One with volumes is refused, since no snapshot holds them. */
  async workdirOf({ id, title }: Image): Promise<string> {
    const args = ['image', 'inspect', '--format', '{{json .Config}}', id]
    const { stdout } = await this.#engine.run(args, this.#context.signal)
    const { WorkingDir, Volumes } = Object(parseJson(stdout)) as {
      WorkingDir?: string
      Volumes?: object
    }
    const [volume] = Object.keys(Volumes ?? {})
    if (!volume) return WorkingDir || '/'
    throw new SetupError(
      `VOLUME ${volume}, in ${title}, is not supported: work that is left there would never reach the tests. Remove it.`,
    )
  }

  async has(reference: string): Promise<boolean> {
    return (await this.#idOf(reference)) !== undefined
  }

  async #named(reference: string): Promise<Image> {
    const title = `the image ${reference}`
    const present = await this.#idOf(reference)
    if (present) return { id: present, reference, title }
    this.#context.onWork(`pulling ${reference}`)
    const result = await this.#engine.run(['pull', '--', reference], this.#context.signal)
    const id = await this.#idOf(reference)
    if (id) return { id, reference, title }
    throw new SetupError(
      `The engine has no ${reference}, and can't pull it. Correct the name, log in, or build it.\n${lastWords(result)}`,
    )
  }

  async #built(files: Tree, title: string, advice: string): Promise<Image> {
    const { env, signal, onWork } = this.#context
    const reference = `localhost/vitest-trials:${hashTree(files).slice(0, 16)}`
    const present = await this.#idOf(reference)
    if (present) return { id: present, reference, title }
    onWork(`building ${title}`)
    const { network } = this.#settings
    const result = await inScratchFolder(async (scratch) => {
      const folder = join(scratch, 'context')
      writeTree(folder, files)
      const flags = [
        ...['--tag', reference, '--force-rm'],
        ...(network ? ['--network', network] : []),
        // Named without its value, which may hold a password.
        ...(env.npm_config_registry ? ['--build-arg', 'npm_config_registry'] : []),
      ]
      const built = await this.#engine.run(['build', ...flags, folder], signal)
      await removeFolder(scratch)
      return built
    })
    const id = await this.#idOf(reference)
    if (id) return { id, reference, title }
    throw new SetupError(`Building ${title} failed. ${advice}\n${lastWords(result)}`)
  }

  async #idOf(reference: string): Promise<string | undefined> {
    const args = ['image', 'inspect', '--format', '{{.Id}}', '--', reference]
    const { code, stdout } = await this.#engine.run(args, this.#context.signal)
    return code === 0 ? stdout.trim().replace('sha256:', '') : undefined
  }
}
