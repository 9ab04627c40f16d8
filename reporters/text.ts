import { stripVTControlCharacters } from 'node:util'
import stringWidth from 'string-width'
import wrapAnsi from 'wrap-ansi'

/** Text from a user or an agent, on one line, and unable to steer the terminal. */
export function inert(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]+/gu, ' ')
    .trim()
}

export function wrap(text: string, width: number): string[] {
  return wrapAnsi(text, Math.max(width, 8), { hard: true }).split('\n')
}

export function pad(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - stringWidth(text)))
}

export function clip(text: string, width: number): string {
  if (stringWidth(text) <= width) return text
  const start = text.slice(0, width * 4)
  const options = { hard: true, wordWrap: false, trim: false }
  return `${wrapAnsi(start, Math.max(width - 1, 1), options).split('\n')[0]}…`
}

export function duration(ms: number): string {
  if (Math.round(ms) < 1000) return `${Math.round(ms)} ms`
  const seconds = ms / 1000
  return `${seconds < 9.95 ? seconds.toFixed(1) : Math.round(seconds)} s`
}

/** For estimates, which deserve no more digits. */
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
