/** Estimates the time left from the mean of each kind of work, such as one arm on one task. */
export class Pace {
  readonly #kinds = new Map<string, { left: number; seen: number; ms: number }>()

  expect(kind: string, count = 1): void {
    this.#of(kind).left += count
  }

  observe(kind: string, ms: number): void {
    const entry = this.#of(kind)
    entry.seen++
    entry.ms += ms
  }

  get leftMs(): number | null {
    const kinds = [...this.#kinds.values()]
    const means = kinds.filter(({ seen }) => seen > 0).map(({ ms, seen }) => ms / seen)
    if (means.length === 0) return null
    const usual = means.reduce((a, b) => a + b) / means.length
    return kinds.reduce((sum, { left, seen, ms }) => sum + left * (seen ? ms / seen : usual), 0)
  }

  #of(kind: string) {
    const entry = this.#kinds.get(kind) ?? { left: 0, seen: 0, ms: 0 }
    this.#kinds.set(kind, entry)
    return entry
  }
}
