import type { ChildProcess } from 'node:child_process'
import type { MountPlan } from './plan.ts'

/** Those that a sandbox has beside user and mount, as the tools' flags name them. */
export function furtherNamespaces({ network }: MountPlan): string[] {
  return ['pid', 'ipc', 'uts', ...(network ? [] : ['net'])]
}

/** A way to make new user, mount, PID, network, IPC and UTS namespaces from a mount plan. */
export interface Namespaces {
  readonly name: string
  /** Starts `keeper` as their process 1, and resolves with its id on the host once it is ready. */
  start(
    plan: MountPlan,
    keeper: string[],
    env: Record<string, string>,
  ): Promise<{ child: ChildProcess; pid: number }>
}
