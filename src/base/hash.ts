import { createHash } from 'node:crypto'

export function hashBytes(bytes: string | Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex')
}

/** Hashes plain data. The order of an object's keys makes no difference. */
export function hashData(data: unknown): string {
  return hashBytes(JSON.stringify(data, sortKeys))
}

function sortKeys(_key: string, value: unknown): unknown {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}
