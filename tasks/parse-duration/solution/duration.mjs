const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 }

// One optional group per unit, largest first, rules out repeats and a wrong order.
const PARTS = Object.keys(UNITS).map((unit) => String.raw`(?:(\d+(?:\.\d+)?)${unit}\s*)?`)
const DURATION = new RegExp(String.raw`^(-?)(?=\d)${PARTS.join('')}$`)

/** Turns text such as `1h30m` into milliseconds. */
export function parseDuration(text) {
  if (typeof text !== 'string') throw new TypeError('duration must be a string')
  const match = DURATION.exec(text.trim())
  if (!match) throw new SyntaxError(`invalid duration: ${text}`)

  const [, sign, ...amounts] = match
  const parts = Object.values(UNITS).map((size, index) => Number(amounts[index] ?? 0) * size)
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
