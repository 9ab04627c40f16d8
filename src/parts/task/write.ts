// Writes task folders for `trials mine` and `trials import`.

import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { Document } from 'yaml'
import { messageOf, SetupError } from '../../base/errors.ts'
import { writeTree } from '../../base/files/disk.ts'
import { treeOf } from '../../base/files/tree.ts'

const SLUG_LENGTH = 48

/** A folder name that no shell or glob gives a meaning to. */
export function slugOf(text: string): string {
  const words =
    text
      .normalize('NFKD')
      .toLowerCase()
      .replace(/\p{M}/gu, '')
      .match(/[a-z0-9]+/g) ?? []
  const whole = words.join('-')
  return whole.length > SLUG_LENGTH
    ? whole
        .slice(0, SLUG_LENGTH + 1)
        .replace(/-[^-]*$/, '')
        .slice(0, SLUG_LENGTH)
    : whole
}

/** `comments` may hold any text. */
export function taskFileText(settings: object, comments: string[]): string {
  const document = new Document(settings)
  const lines = comments.map((line) => ` ${line.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ')}`)
  if (lines.length > 0) document.commentBefore = lines.join('\n')
  return document.toString({ lineWidth: 0 })
}

/** Writes all of the files or none, and never into a folder that is there. */
export function writeTaskFolder(folder: string, files: Record<string, string | Buffer>): void {
  const draft = join(dirname(folder), `.${basename(folder)}.draft`)
  try {
    if (existsSync(folder)) throw new Error('it is there already')
    rmSync(draft, { recursive: true, force: true })
    mkdirSync(draft, { recursive: true })
    writeTree(
      draft,
      treeOf(
        Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])),
      ),
    )
    renameSync(draft, folder)
  } catch (error) {
    throw new SetupError(
      `${folder} can't be written: ${messageOf(error)}. Choose another --output.`,
    )
  }
}
