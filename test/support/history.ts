// A small repository whose history has a commit of each kind that mining must tell apart.
import { join } from 'node:path'
import { commit, git } from './git.ts'

export const nodeTest = (imports, from, body) => `import assert from 'node:assert'
import { test } from 'node:test'
import { ${imports} } from '../src/${from}.js'
test('${imports}', () => { ${body} })\n`

export const FIRST_FILES = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }',
  'src/sum.js': 'export const sum = (list) => list.reduce((a, b) => a + b)\n',
  'test/sum.test.js': nodeTest('sum', 'sum', 'assert.equal(sum([1, 2]), 3)'),
}

/** A change that adds one function in a file of its own, with its test. */
export const feature = (name, value = 1) => ({
  [`src/${name}.js`]: `export function ${name}(text) {\n  return text.length * ${value}\n}\n`,
  [`test/${name}.test.js`]: nodeTest(name, name, `assert.equal(${name}('ab'), ${2 * value})`),
})

export const HOSTILE =
  'Add $(touch pwned) `touch pwned` "counting": #yes\n\nIt gives the length of any text that it is handed.\nkey: [value'

/** Gives the commits' ids by name. */
export function writeHistory(root) {
  const repo = join(root, 'repo')
  const ids = { first: commit(repo, FIRST_FILES) }
  const add = (name, files, message) => Object.assign(ids, { [name]: commit(repo, files, message) })
  add(
    'empty',
    {
      'src/sum.js': 'export const sum = (list) => list.reduce((a, b) => a + b, 0)\n',
      'test/empty.test.js': nodeTest('sum', 'sum', 'assert.equal(sum([]), 0)'),
    },
    'Let the sum of an empty list be zero, instead of an error (#12)\n\nFixes #11\nSigned-off-by: test <test@example.invalid>',
  )
  add('docs', { 'README.md': 'Sums.\n' })
  add('untested', { 'src/other.js': 'export const other = 1\n' })
  add('refactor', {
    'src/other.js': 'export const other = 2 - 1\n',
    'test/other.test.js': nodeTest('other', 'other', 'assert.equal(other, 1)'),
  })
  add(
    'quoting',
    feature('triple', 3),
    'Add triple\n\nIt is just `return text.length * 3`, as asked.',
  )
  git(repo, 'checkout', '-b', 'topic')
  const { 'src/double.js': source, ...tests } = feature('double', 2)
  commit(repo, { 'src/double.js': source }, 'Add double, which gives twice the length of a text')
  commit(repo, tests, 'add tests')
  git(repo, 'checkout', 'main')
  git(repo, 'merge', '--no-ff', 'topic', '--message=Merge pull request #7 from someone/topic')
  ids.merge = git(repo, 'rev-parse', 'HEAD')
  add('hostile', { ...feature('count'), 'src/$(touch pwned): a\nb.js': '1\n' }, HOSTILE)
  return ids
}
