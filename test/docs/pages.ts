import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { globSync } from 'tinyglobby'
import { repository } from '../support/folders.ts'

const FENCE = /^```(.*)\n([\s\S]*?)^```$/gm

export const pages = globSync(['README.md', 'docs/**/*.md'], { cwd: repository }).map((path) => {
  const text = readFileSync(join(repository, path), 'utf8')
  const blocks = [...text.matchAll(FENCE)].map(([, kind, code]) => ({ path, kind, code }))
  return { path, blocks, prose: text.replace(FENCE, '') }
})

export const blocksOf = (wanted) =>
  pages.flatMap(({ blocks }) => blocks).filter(({ kind }) => kind === wanted)
