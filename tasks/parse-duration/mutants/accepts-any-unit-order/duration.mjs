const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 }

const PART = /(\d+(?:\.\d+)?)(ms|[dhms])\s*/g
const DURATION = new RegExp(`^(-?)(?:${PART.source})+$`)

/** Turns text such as `1h30m` into milliseconds. */
export function parseDuration(text) {
  if (typeof text !== 'string') throw new TypeError('duration must be a string')
  const match = DURATION.exec(text.trim())
  if (!match) throw new SyntaxError(`invalid duration: ${text}`)

  const [, sign] = match
  const parts = [...text.matchAll(PART)].map(([, amount, unit]) => Number(amount) * UNITS[unit])
  const total = Math.round(parts.reduce((sum, part) => sum + part))
  if (!Number.isSafeInteger(total)) throw new RangeError(`duration is too long: ${text}`)
  return sign && total > 0 ? -total : total
}

/** Turns milliseconds into text such as `1h30m`. */
export function formatDuration(ms) {
  if (typeof ms !== 'number') throw new TypeError('duration must be a number')
  if (!Number.isSafeInteger(ms)) throw new RangeError(`duration must be a safe integer: ${ms}`)
  if (ms === 0) return '0s'

  let text = ms < 0 ? '-' : ''
  let rest = Math.abs(ms)
  for (const [unit, size] of Object.entries(UNITS)) {
    const amount = Math.floor(rest / size)
    if (amount > 0) text += `${amount}${unit}`
    rest %= size
  }
  return text
}
