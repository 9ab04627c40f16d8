/** Turns text such as `1h30m` into milliseconds. */
export function parseDuration(text) {
  throw new Error(`not implemented: parseDuration(${text})`)
}

/** Turns milliseconds into text such as `1h30m`. */
export function formatDuration(ms) {
  throw new Error(`not implemented: formatDuration(${ms})`)
}
