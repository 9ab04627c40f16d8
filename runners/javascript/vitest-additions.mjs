// Applies the aliases and defines that the agent added to a configuration that is the author's.
import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, symlinkSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { tmpdir } from 'node:os'
import { basename, dirname, isAbsolute, join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { job } from './results.cjs'
import { viteOf } from './vitest-results.mjs'

const READ_TIMEOUT_MS = 20_000
const beside = (name) => fileURLToPath(new URL(name, import.meta.url))
let copy

/** The agent's configuration is code, so it runs in a copy of the workspace. */
function copyWithAgentsSettings(root) {
  const target = realpathSync(mkdtempSync(join(tmpdir(), 'settings-')))
  function filter(from, to) {
    if (basename(from) === 'node_modules') symlinkSync(from, to)
    return !['node_modules', '.git'].includes(basename(from))
  }
  cpSync(root, target, { recursive: true, verbatimSymlinks: true, filter })
  cpSync(beside('agents'), target, { recursive: true })
  return target
}

function readAgentsConfig(project, root) {
  copy ??= copyWithAgentsSettings(root)
  const inCopy = (path) => join(copy, relative(root, path))
  const { configFile, mode } = viteOf(project).config
  const path = join(mkdtempSync(join(tmpdir(), 'settings-')), 'read.json')
  const request = {
    path,
    mode,
    name: project.config.name,
    file: configFile && inCopy(configFile),
    folder: inCopy(configFile ? dirname(configFile) : project.config.root),
    vitest: realpathSync(job.vitest ? join(job.vitest.folder, 'package.json') : process.argv[1]),
  }
  const options = { cwd: inCopy(process.cwd()), stdio: 'inherit', timeout: READ_TIMEOUT_MS }
  spawnSync(process.execPath, [beside('vitest-config.mjs'), JSON.stringify(request)], options)
  return JSON.parse(readFileSync(path, 'utf8').replaceAll(copy, root))
}

function aliased(aliases, id) {
  for (const { find, source, flags, replacement } of aliases) {
    const pattern = find ?? new RegExp(source, flags)
    const matches = find === undefined ? pattern.test(id) : `${id}/`.startsWith(`${find}/`)
    if (matches) return id.replace(pattern, replacement)
  }
  return undefined
}

function addAliases(project, aliases, root) {
  const authors = new Set(job.authors.map((file) => join(root, file)))
  const pathOf = (id) => id.replace(/\?.*/, '')
  const isSolution = (path) =>
    path.startsWith(`${root}/`) && !path.includes('/node_modules/') && !authors.has(path)
  const exists = (found) =>
    found &&
    (!isAbsolute(found.id) ? !found.meta?.['vite-alias']?.noResolved : existsSync(pathOf(found.id)))
  const plugin = viteOf(project).config.plugins.find(({ name }) => name === 'alias')
  const own = plugin.resolveId.handler ?? plugin.resolveId

  plugin.resolveId = async function resolveId(id, importer, options) {
    const skips = !importer || options?.custom?.authors || /^\.{0,2}\//.test(id)
    const target = skips ? undefined : aliased(aliases, id)
    if (target === undefined) return own.call(this, id, importer, options)
    const custom = { ...options?.custom, authors: true }
    const resolve = (name) => this.resolve(name, importer, { ...options, custom, skipSelf: false })
    // For tests, their helpers and packages, an alias only fills in what would not be found.
    if (!isSolution(pathOf(importer)) && (isBuiltin(id) || exists(await resolve(id)))) {
      return own.call(this, id, importer, options)
    }
    return (await resolve(target)) ?? target
  }
}

/** Gives the defines, which the setup file applies. */
export function applyAgentsAdditions(project, root) {
  if (!existsSync(beside('agents'))) return {}
  try {
    const { aliases, defines } = readAgentsConfig(project, root)
    if (aliases.length > 0) addAliases(project, aliases, root)
    return defines
  } catch {
    console.error("The agent's Vitest configuration did not load, so only the author's applies.")
    return {}
  }
}
