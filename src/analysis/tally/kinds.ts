import { SetupError } from '../../base/errors.ts'
import { decodeLeniently, readBytes } from '../../base/input/text.ts'
import { parseJson } from '../../base/lines.ts'
import { idKey, isHeader, rowsOf } from './rows.ts'

/** Which kind each item is of. No agent is to see it. */
export interface KindMap {
  byId: Record<string, string>
  /** The SHA-256 of the material that it describes, where it is tied to one. */
  materialHash?: string
}

/** Takes a `KindMap`, or its `byId` alone. */
export function kindMapOf(given: unknown, shown: string): KindMap {
  const { byId = given, materialHash } = Object(given) as Partial<KindMap>
  const entries = typeof byId === 'object' && !Array.isArray(byId) ? Object.entries(byId ?? {}) : []
  if (entries.length === 0 || entries.some(([, kind]) => typeof kind !== 'string' || !kind)) {
    throw new SetupError(
      `${shown} must give a kind for each id, as in { "F01": "secret", "F02": "naming" }.`,
    )
  }
  return { byId: Object.fromEntries(entries), materialHash }
}

/** Reads JSON, or lines of id and kind. */
export function readKindMap(path: string, shown: string): KindMap {
  const text = decodeLeniently(readBytes(path, shown))
  if (/^\s*[{[]/.test(text)) return kindMapOf(parseJson(text), shown)
  const byId = new Map<string, [id: string, kind: string]>()
  const spellings = new Map<string, string>()
  const rows = rowsOf(text).filter(({ cells }) => !/^#./.test(cells[0] ?? '') || cells[1])
  for (const [index, row] of rows.entries()) {
    if (index === 0 && isHeader(row)) continue
    const [id = '', typed = ''] = row.cells
    // "Secret" among "secret" would split one kind's answers in two.
    const kind = spellings.get(idKey(typed)) ?? typed
    spellings.set(idKey(typed), kind)
    const refuse = (fault: string) => {
      throw new SetupError(`${shown}:${row.line}: ${fault}`)
    }
    if (!id || !kind)
      refuse('this line needs an id and a kind, with a tab or a comma between them.')
    const [, earlier = kind] = byId.get(idKey(id)) ?? []
    if (earlier !== kind) refuse(`${id} is both "${earlier}" and "${kind}". Keep one.`)
    byId.set(idKey(id), [id, kind])
  }
  return kindMapOf(Object.fromEntries(byId.values()), shown)
}

export const FORBIDDEN = ['kind', 'category', 'serious', 'severe', '種類', '分類', '重い', '深刻']

/** Those of `words` that a text has, in any case, and with the usual English endings. */
export function wordsIn(text: string, words: string[]): string[] {
  return words.filter((word) => {
    const stem = word
      .replace(/(?<=\w{4})[ey]$/, '')
      .replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
      .replace(/[-_ ]/g, '[-_ ]')
    const edges = /^[ -~]+$/.test(word)
      ? ['(?<![a-z0-9])', '(e?s?|y|ies|ity|e?ly|ness)(?![a-z0-9])']
      : ['', '']
    return new RegExp(edges.join(stem), 'i').test(text)
  })
}
