import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import type { Channel } from '../channel.ts'

// What a user implements to run trials somewhere of their own.

/** A place where shell lines run, such as a container, a virtual machine or a remote account. */
export interface Machine {
  /**
   * Starts a line under `sh`, and passes bytes through its three streams as they come. Lines run
   * side by side, and share files, processes and a loopback. None may get the host's variables.
   */
  spawn(line: string): ChildProcessWithoutNullStreams | Channel
  /** Called once, when the sandbox is done with. */
  close?(): unknown
}

export interface SandboxModule<Options = Record<string, unknown>> {
  /** True only if a machine can't read the host's files, and has no network unless it is asked for. */
  isolated: boolean
  /** Called for each sandbox, off the agent's clock. The machine needs Linux, `tar` and `setsid`. */
  start(request: {
    options: Options
    network: boolean
    signal: AbortSignal
  }): Machine | Promise<Machine>
}
