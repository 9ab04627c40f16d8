import type { Tree } from '../files/tree.ts'

export interface Command {
  /** A shell line, run in the workspace by bash, or by sh where there is no bash. */
  run: string
  stdin?: string | Uint8Array
  /** Added to the sandbox's clean environment. */
  env?: Record<string, string>
  /** How much to keep of stdout, and of stderr. Default 1 MiB. */
  maxBytes?: number
}

export interface Exit {
  /** As a shell reports it: 128 plus the number of a signal that ended the command. */
  code: number
  stdout: string
  stderr: string
  /** The middle of stdout or stderr was left out, and a line there says how much. */
  truncated: boolean
  /** The signal ended the command. */
  aborted: boolean
}

export interface Sandbox {
  /** The absolute path, as commands see it, of the working directory. */
  readonly workspace: string
  /** The absolute path, as commands see it, of the `support` files. */
  readonly support: string
  /**
   * Resolves on any exit code, and on abort, without waiting for background processes, which live
   * on until the sandbox ends. Rejects only when the sandbox itself fails.
   */
  exec(command: Command, signal?: AbortSignal): Promise<Exit>
  /**
   * Ends every process first, so nothing changes after the copy begins. Rejects with a `TreeError`
   * when the workspace is wrecked or oversized.
   */
  copyOut(): Promise<Tree>
  /** Ends every process and removes every file. Safe to call twice. */
  close(): Promise<void>
}

export interface SandboxContents {
  workspace: Tree
  /** Files of our own, kept outside the workspace and read-only where the sandbox can do that. */
  support?: Tree
  /** Folders of the workspace to make read-only, where the sandbox can do that. */
  readOnly?: string[]
  /** Host folders to show read-only at the same path. */
  mounts?: string[]
  /** Host folders that must stay out of sight even if they lie inside one that is shown. */
  hide?: string[]
}

/** A kind of sandbox that has been seen to start on this machine. */
export interface SandboxProvider {
  readonly name: string
  readonly isolated: boolean
  /** What an agent meets in it, such as interpreter versions. No paths. */
  readonly identity: Record<string, unknown>
  /** Where it looks for Python, for messages. Null where there is none. */
  readonly python: string | null
  /** `$HOME` and `$TMPDIR` in the new sandbox are empty and writable. */
  create(contents: SandboxContents): Promise<Sandbox>
}

export class SandboxError extends Error {
  override name = 'SandboxError'
  /** A command had run in the sandbox by then, and so could be the cause. */
  readonly afterUse: boolean

  constructor(message: string, afterUse = false) {
    super(message)
    this.afterUse = afterUse
  }
}
