import type { Tree } from '../base/files/tree.ts'

/** What a task says about its container: an image, or the files to build one from. */
export type TaskImage = { name: string } | { context: Tree }

/** A task whose work is all of its container, which is as its image and these settings make it. */
export interface WholeContainer {
  /** The working directory. Default: the image's. */
  workdir?: string
  env: Record<string, string>
  /** More variables, whose values are the host's secrets. Only their names are in a fingerprint. */
  secrets?: Record<string, string>
  cpus?: number
  memoryMb?: number
}
