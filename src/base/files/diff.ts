import { isUtf8 } from 'node:buffer'
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff'
import type { Entry, Tree } from './tree.ts'

const MAX_FILE_BYTES = 2 ** 20
const MAX_DIFF_LENGTH = 4 * 2 ** 20
const MAX_EDITS = 3000

/** A unified diff, for people. What it can't show is named; the stored workspace has it all. */
export function diffTrees(before: Tree, after: Tree): string {
  let diff = ''
  for (const path of [...new Set([...before.keys(), ...after.keys()])].sort()) {
    const [old, now] = [before.get(path), after.get(path)].map((entry) =>
      entry?.type === 'folder' ? undefined : entry,
    )
    if (old?.type === 'file' && now?.type === 'file' && old.executable !== now.executable) {
      diff += `${path} is ${now.executable ? 'now' : 'no longer'} executable\n`
    }
    if (contentOf(old) === contentOf(now)) continue
    const patch = diff.length < MAX_DIFF_LENGTH && patchOf(path, old, now)
    diff += patch || `${path} was ${old ? (now ? 'changed' : 'deleted') : 'added'} (not shown)\n`
  }
  return diff
}

function contentOf(entry: Entry | undefined): string | undefined {
  return entry?.type === 'file' ? entry.hash : textOf(entry)
}

function textOf(entry: Entry | undefined): string | undefined {
  if (entry?.type === 'link') return `link to ${entry.target}\n`
  if (entry?.type !== 'file') return ''
  const { bytes } = entry
  return bytes.length <= MAX_FILE_BYTES && !isBinary(bytes) ? bytes.toString() : undefined
}

export const isBinary = (bytes: Buffer) => !isUtf8(bytes) || bytes.includes(0)

function patchOf(path: string, old: Entry | undefined, now: Entry | undefined): string | undefined {
  const [from, to] = [textOf(old), textOf(now)]
  if (from === undefined || to === undefined) return undefined
  const names = [old ? `a/${path}` : '/dev/null', now ? `b/${path}` : '/dev/null'] as const
  const options = { context: 3, maxEditLength: MAX_EDITS, headerOptions: FILE_HEADERS_ONLY }
  return createTwoFilesPatch(...names, from, to, undefined, undefined, options)
}
