// Writes the aliases and defines of the agent's configuration as data: vitest-config.mjs REQUEST.
import { existsSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'

const { path, mode, name, file, folder, vitest } = JSON.parse(process.argv[2])
const DEFAULT_FILES = ['vitest', 'vite'].flatMap((tool) =>
  ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((extension) => `${tool}.config.${extension}`),
)

async function load() {
  const found =
    file && !DEFAULT_FILES.includes(basename(file))
      ? file
      : DEFAULT_FILES.map((one) => join(folder, one)).find(existsSync)
  if (!found) return {}
  const viteFolder = dirname(createRequire(vitest).resolve('vite/package.json'))
  const vite = await import(pathToFileURL(join(viteFolder, 'dist/node/index.js')).href)
  return (await vite.loadConfigFromFile({ command: 'serve', mode }, found, folder, 'silent')).config
}

function aliasesOf(alias = []) {
  const entries = Array.isArray(alias)
    ? alias
    : Object.entries(alias).map(([find, replacement]) => ({ find, replacement }))
  return entries.map(({ find, replacement }) => {
    if (find instanceof RegExp) return { source: find.source, flags: find.flags, replacement }
    // Vite drops a slash that ends both.
    const trim = (text) =>
      find.endsWith('/') && replacement.endsWith('/') ? text.slice(0, -1) : text
    return { find: trim(find), replacement: trim(replacement) }
  })
}

/** A define's text is an expression. */
function evaluated([key, value]) {
  try {
    return [[key, typeof value === 'string' ? new Function(`return (${value})`)() : value]]
  } catch {
    return []
  }
}

const config = await load()
const inline = [config.test?.projects ?? config.test?.workspace ?? []]
  .flat()
  .find((project) => project.test && (project.test.name?.label ?? project.test.name) === name)
const inherits = !inline || inline.extends || file
const configs = [inline, inherits && config].filter(Boolean)
const aliases = configs.flatMap(({ test, resolve }) =>
  [test?.alias, resolve?.alias].flatMap((one) => aliasesOf(one)),
)
const defines = configs.toReversed().flatMap(({ define = {} }) => Object.entries(define))
writeFileSync(
  path,
  JSON.stringify({ aliases, defines: Object.fromEntries(defines.flatMap(evaluated)) }),
)
process.exit(0)
