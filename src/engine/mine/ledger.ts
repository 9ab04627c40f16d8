// What earlier runs of `trials mine` have settled, so that none of it is done again.

import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isFolder } from '../../base/files/paths.ts'
import { cacheFolder } from '../../base/files/state-folder.ts'
import { hashData } from '../../base/hash.ts'
import { decodeLeniently } from '../../base/input/text.ts'
import { parseJson } from '../../base/lines.ts'
import type { SkippedCommit, SkipReason } from '../../data/mined.ts'
import { SKIP_REASONS } from '../../data/mined.ts'

/** A cause on this machine, such as a registry that was down, may be gone the next time. */
const LASTING: SkipReason[] = [SKIP_REASONS.passesBefore, SKIP_REASONS.flaky]

export class MiningLedger {
  readonly #file: string
  readonly #skipped = new Map<string, SkippedCommit>()
  /** The start of each task's commit id, and its folder. */
  readonly #tasks: [string, string][] = []

  /** `setup` is the user's own line, under which the same commit may fare otherwise. */
  constructor(root: string, output: string, setup: string | undefined) {
    const folder = join(cacheFolder(root), 'mine')
    mkdirSync(folder, { recursive: true })
    this.#file = join(folder, `${hashData([setup]).slice(0, 16)}.jsonl`)
    for (const line of existsSync(this.#file) ? readFileSync(this.#file, 'utf8').split('\n') : []) {
      const skipped = parseJson(line) as SkippedCommit | undefined
      if (skipped) this.#skipped.set(skipped.commit, skipped)
    }
    const names = isFolder(output)
      ? readdirSync(output).filter((name) => !name.startsWith('.'))
      : []
    for (const name of names) {
      // An edit may have broken the file, or renamed the folder, so either is enough.
      const file = join(output, name, 'task.yaml')
      const text = existsSync(file) ? decodeLeniently(readFileSync(file)) : ''
      const id =
        /\bcommit:\s*['"]?([0-9a-f]{7,})/.exec(text)?.[1] ?? /(?:^|-)([0-9a-f]{8})$/.exec(name)?.[1]
      if (id) this.#tasks.push([id, join(output, name)])
    }
  }

  folderOf(commit: string): string | undefined {
    return this.#tasks.find(([id]) => commit.startsWith(id))?.[1]
  }

  skipOf(commit: string): SkippedCommit | undefined {
    return this.#skipped.get(commit)
  }

  remember(skipped: SkippedCommit): void {
    if (LASTING.includes(skipped.reason)) appendFileSync(this.#file, `\n${JSON.stringify(skipped)}`)
  }
}
