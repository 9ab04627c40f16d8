import { statSync } from 'node:fs'
import { SetupError } from '../../../base/errors.ts'
import { Mounts } from '../../../base/files/mounts.ts'
import type { BackendContext, Program } from '../backend.ts'
import type { SandboxProvider } from '../sandbox.ts'
import { findInstallation } from './installation.ts'
import { nodeFor, partsOfNode } from './node.ts'
import { withProgram } from './version.ts'

/**
 * Shows the host's copy of a program in each sandbox. `ownNode` is the Node of a sandbox that
 * doesn't run the host's.
 */
export async function withHostProgram(
  provider: SandboxProvider,
  program: Program,
  { root, env, signal }: BackendContext,
  ownNode?: string,
): Promise<SandboxProvider> {
  const { file, home, nodeRange } = findInstallation(program, root, env.PATH ?? '')
  const borrowed = nodeRange && (program.node || !ownNode)
  const hostNode = borrowed ? await nodeFor(program, file, nodeRange, env) : undefined
  const node = nodeRange && (hostNode ?? ownNode)
  const mounts = [home, ...(hostNode ? partsOfNode(hostNode) : [])]
  // A build of the user's own changes without its version changing.
  const ownBuild = program.path && !home.includes('/node_modules')
  const build = ownBuild ? await Mounts.read(root, [home]) : undefined
  const stamp = stampOf(file)

  const showing: SandboxProvider = {
    ...provider,
    identity: { ...provider.identity, build: build?.hashes },
    async create(contents, cancel) {
      await build?.confirm()
      if (!build && stampOf(file) !== stamp) {
        throw new SetupError(`${file} was updated during the run. Run again.`)
      }
      const shown = [...mounts, ...(contents.mounts ?? [])]
      return provider.create({ ...contents, mounts: shown }, cancel)
    },
  }
  const advice = ownNode
    ? "It must be a Linux build that suits the image. Leave out the agent's path to have one installed."
    : "Give the agent the path of the program itself, not of a version manager's shim."
  return withProgram(showing, program, node ? [node, file] : [file], advice, signal)
}

function stampOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false })
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`
}
