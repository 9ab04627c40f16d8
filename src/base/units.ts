/** Whole percent, but 0 and 100 only where they are exact. */
export function points(share: number): string {
  const rounded = Math.round(share * 100)
  if (rounded === 100 && share < 1) return String(Math.floor(share * 1000) / 10)
  if (rounded === 0 && share > 0) return String(Math.ceil(share * 1000) / 10)
  return String(rounded)
}

export const percent = (share: number) => `${points(share)}%`

export const range = ([low, high]: readonly [number, number]) => `${points(low)}–${points(high)}%`

// A process's first toLocaleString takes 20 ms.
export const plural = (count: number, noun: string) =>
  `${count < 1000 ? count : count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`

/** Two digits, or as many as show which side of 0.05 it is on. */
export function pValue(p: number): string {
  if (p < 0.001) return 'p < 0.001'
  const digits = [2, 3, 4].find((count) => Number(p.toPrecision(count)) !== 0.05) ?? 2
  return `p = ${Number(p.toPrecision(digits))}`
}

export function duration(ms: number): string {
  if (Math.round(ms) < 1000) return `${Math.round(ms)} ms`
  const seconds = ms / 1000
  return `${seconds < 9.95 ? seconds.toFixed(1) : Math.round(seconds)} s`
}

/** Writes an estimated time, which deserves few digits. */
export function roughly(ms: number): string {
  const minutes = Math.round(ms / 60_000)
  if (ms < 90_000) return `${Math.max(1, Math.round(ms / 1000))} s`
  return minutes < 90 ? `${minutes} min` : `${(minutes / 60).toFixed(1)} h`
}

export function compact(count: number): string {
  return count.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 })
}

export function dollars(amount: number): string {
  // Two decimals would print a small cost as none.
  const small = amount > 0 && amount < 0.1
  return `$${small ? amount.toLocaleString('en', { maximumSignificantDigits: 2 }) : amount.toFixed(2)}`
}

/** An ISO time, to the minute. */
export const when = (iso: string) => iso.slice(0, 16).replace('T', ' ')
