// Reads TOML files whose shape nobody has checked.
import { parse } from 'smol-toml'

export type TomlTable = Record<string, unknown>

/** Undefined where the text is not TOML. Integers are bigints, so floats can be written as such. */
export function parseToml(text: string | undefined): TomlTable | undefined {
  try {
    return parse(text ?? '', { integersAsBigInt: true })
  } catch {
    return undefined
  }
}

const isTable = (value: unknown): value is TomlTable =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export function tableAt(value: unknown, ...keys: string[]): TomlTable | undefined {
  const found = keys.reduce((table, key) => (isTable(table) ? table[key] : undefined), value)
  return isTable(found) ? found : undefined
}

export const stringsIn = (value: unknown): string[] =>
  Array.isArray(value) ? value.filter((item) => typeof item === 'string') : []
