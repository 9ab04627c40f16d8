import { hashData } from './hash.ts'

/** Computes each thing once, by a key of plain data. */
export class Memo {
  readonly #done = new Map<string, unknown>()

  once<T>(key: unknown[], compute: () => T): T {
    const id = hashData(key)
    if (!this.#done.has(id)) this.#done.set(id, compute())
    return this.#done.get(id) as T
  }
}
