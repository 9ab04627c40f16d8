import { readFileSync, statSync } from 'node:fs'
import { codeOf, messageOf, SetupError } from '../errors.ts'

const MAX_MEBIBYTES = 16

/**
 * Reads a file that a person wrote, in UTF-8 or with a UTF-16 byte order mark. Any other encoding
 * is refused, since a guess could garble a spec unseen. `shown` is its name in messages.
 */
export function readText(path: string, shown: string): string {
  const bytes = readBytes(path, shown)
  const mark = bytes.subarray(0, 2).toString('hex')
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? 'utf-8'
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes)
    // Git on Windows changes line ends on checkout, which is no edit.
    if (!text.includes('\0')) return text.replace(/\r\n?/g, '\n')
  } catch {}
  throw new SetupError(
    `${shown} is not UTF-8 text (it may be Shift_JIS, Windows-1252 or UTF-16). Save it as UTF-8.`,
  )
}

function readBytes(path: string, shown: string): Buffer {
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
