import { posix } from 'node:path'
import { isWithin } from '../../../base/files/paths.ts'
import { type Entry, fileEntry } from '../../../base/files/tree.ts'

/** Takes the workspace's own path out of what a setup made, since some sandboxes give it another. */
export function relocate(entry: Entry, path: string, workspace: string): Entry {
  const relative = (target: string) =>
    isWithin(target, workspace)
      ? posix.relative(posix.dirname(`${workspace}/${path}`), target) || '.'
      : target
  if (entry.type === 'link') return { ...entry, target: relative(entry.target) }
  if (entry.type !== 'file') return entry
  const rewritten = (edit: (text: string) => string): Entry => {
    const bytes = Buffer.from(edit(entry.bytes.toString('latin1')), 'latin1')
    return { ...entry, ...fileEntry(bytes, entry.executable) }
  }
  if (/site-packages\/[^/]+\.pth$/.test(path))
    return rewritten((text) => text.replace(/.+/g, relative))
  // A virtualenv's script finds its Python beside itself. Python reads the second line as a string.
  const shebang = `#!${workspace}/${posix.dirname(path)}/python`
  if (entry.bytes.toString('latin1', 0, shebang.length) !== shebang) return entry
  const portable = `#!/bin/sh\n'''exec' "$(dirname -- "$0")/python" "$0" "$@"\n' '''`
  return rewritten((text) => text.replace(/.*/, () => portable))
}
