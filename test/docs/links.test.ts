import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { repository } from '../support/folders.ts'
import { pages } from './pages.ts'

const anchorsOf = (path) =>
  [...pages.find((page) => page.path === path).prose.matchAll(/^#+ (.+)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

test.each(pages)('$path names only files and headings that exist', ({ path, prose }) => {
  const links = [...prose.matchAll(/\]\((?!https?:)(.+?)\)/g)].map(([, link]) => link)
  const broken = links.filter((link) => {
    const [file, anchor] = link.split('#')
    const target = file ? join(dirname(path), file) : path
    return !existsSync(join(repository, target)) || (anchor && !anchorsOf(target).includes(anchor))
  })
  const sources = [...prose.matchAll(/`((?:src|test|reporters|benchmarks|fixtures)\/[\w./-]+)`/g)]
  // A runner's page names the paths of a user's repository, not ours.
  const ours = path.startsWith('docs/runners/') ? [] : sources
  const gone = ours.map(([, file]) => file).filter((file) => !existsSync(join(repository, file)))
  expect([...broken, ...gone]).toEqual([])
})

test('the README lists every page', () => {
  const { prose } = pages.find(({ path }) => path === 'README.md')
  const paths = pages.map(({ path }) => path).filter((path) => !path.startsWith('docs/runners/'))
  expect(paths.filter((path) => !prose.includes(`(${path})`))).toEqual(['README.md'])
})
