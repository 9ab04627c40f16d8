import type { Tree } from './tree.ts'

/** A workspace as a harness or a scorer reads it. */
export interface Files {
  paths: string[]
  /** Gives a file's text, or undefined where there is no such file. */
  read(path: string): string | undefined
}

export function filesOf(tree: Tree): Files {
  return {
    paths: [...tree].flatMap(([path, { type }]) => (type === 'file' ? path : [])),
    read(path) {
      const entry = tree.get(path)
      return entry?.type === 'file' ? entry.bytes.toString() : undefined
    },
  }
}
