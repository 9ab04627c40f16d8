import { readFileSync, statSync } from 'node:fs'
import { codeOf, messageOf, SetupError } from '../errors.ts'

const MAX_MEBIBYTES = 16

/**
 * Reads a file that a person wrote, in UTF-8 or with a UTF-16 byte order mark. Any other encoding
 * is refused, since a guess could garble a spec unseen. `shown` is its name in messages.
 */
export function readText(path: string, shown: string): string {
  const text = decode(readBytes(path, shown))
  // Git on Windows changes line ends on checkout, which is no edit.
  if (text !== undefined) return text.replace(/\r\n?/g, '\n')
  throw new SetupError(
    `${shown} is not UTF-8 text (it may be Shift_JIS, Windows-1252 or UTF-16). Save it as UTF-8.`,
  )
}

/** As `readText`, and takes the Shift_JIS that Excel saves in Japan too. */
export function readSheet(path: string, shown: string): string {
  const bytes = readBytes(path, shown)
  // The letters of Windows-1251 and 1252 would decode too, as half-width kana and rare kanji.
  const japanese = !/[\x80-\xff]/.test(bytes.toString('latin1').replace(/[\x81-\x9f]./g, ''))
  const text = decode(bytes) ?? (japanese ? decode(bytes, 'shift_jis') : undefined)
  if (text !== undefined) return text
  throw new SetupError(
    `${shown} is not UTF-8 text (it may be Windows-1251, Windows-1252 or UTF-16). Save it as UTF-8.`,
  )
}

/** For answers, which are counted by their ids: a wrong guess garbles no more than a reason. */
export function decodeLeniently(bytes: Uint8Array): string {
  const wide = bytes[0] === 0 ? 'utf-16be' : bytes[1] === 0 ? 'utf-16le' : undefined
  return decode(bytes) ?? decode(bytes, wide ?? 'shift_jis') ?? new TextDecoder().decode(bytes)
}

function decode(bytes: Uint8Array, unmarked = 'utf-8'): string | undefined {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex')
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? unmarked
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes)
    return text.includes('\0') ? undefined : text
  } catch {
    return undefined
  }
}

export function readBytes(path: string, shown: string): Buffer {
  try {
    const stats = statSync(path)
    if (!stats.isFile()) throw new Error('it is not a file')
    if (stats.size > MAX_MEBIBYTES * 2 ** 20) throw new Error(`it is over ${MAX_MEBIBYTES} MiB`)
    return readFileSync(path)
  } catch (error) {
    if (codeOf(error) === 'ENOENT') {
      throw new SetupError(`${shown} does not exist. Create it, or correct the path.`)
    }
    throw new SetupError(`${shown} can't be read: ${messageOf(error)}.`)
  }
}
