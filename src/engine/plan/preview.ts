import type { ArmProfile } from '../../data/profile.ts'
import { kindKey } from './reuse.ts'
import { outlineOf, type TrialRequest } from './sample-requests.ts'

const PREVIEW = 'preview:'

/** What one watch session remembers from pass to pass. */
export class WatchMemory {
  /** The arms and versions for which the user has asked for a full sample. */
  readonly #wanted = new Set<string>()
  readonly #firstRuns = new Map<string, number>()

  /** The id of the session's first run on a store, which may be this one. */
  firstRun(location: string, runId: number): number {
    if (!this.#firstRuns.has(location)) this.#firstRuns.set(location, runId)
    return this.#firstRuns.get(location) as number
  }

  /** For an arm of a full pass. An edit elsewhere may end that pass before the arm is planned. */
  expect(file: string, arm: ArmProfile): void {
    for (const cell of arm.cells) this.#wanted.add(key(file, arm.name, 'outline', outlineOf(cell)))
  }

  /** Whether this version was asked for in full, by this pass or by an earlier one. */
  wants(file: string, request: TrialRequest, full: boolean): boolean {
    const { arm, outline } = request
    const exact = key(file, arm, kindKey(request))
    if (this.#wanted.delete(key(file, arm, 'outline', outline)) || full) this.#wanted.add(exact)
    return this.#wanted.has(exact)
  }
}

const key = (...parts: string[]) => JSON.stringify(parts)

/** One pass of watch mode. */
export interface WatchPass {
  memory: WatchMemory
  /** The pass runs full samples, because it is the first or the user asked for it. */
  full: boolean
}

/** A fingerprint of its own keeps a preview's trials out of every full sample. */
export function asPreview(request: TrialRequest, n: number): TrialRequest {
  return {
    ...request,
    fingerprint: PREVIEW + request.fingerprint,
    drawnWith: undefined,
    prompts: request.prompts.slice(0, n),
  }
}

export const isPreview = (fingerprint: string) => fingerprint.startsWith(PREVIEW)

export const versionOf = (fingerprint: string) => fingerprint.replace(PREVIEW, '')
