// Runs one node:test file and then the canary: node-file.cjs FLAG_COUNT FILE ARG...
const { existsSync, readFileSync } = require('node:fs')
const Module = require('node:module')
const { dirname, join } = require('node:path')
const test = require('node:test')
const { pathToFileURL } = require('node:url')
const { failCanary, loadLibraries, lock } = require('./assertions.cjs')
const { job } = require('./results.cjs')

// Threads, forks and clusters start from these, so they must read as they do outside.
const [, flagCount] = process.argv.splice(1, 2)
process.execArgv.length = Number(flagCount)
const file = process.argv[1]
// Node 24 leaves out a test whose `only` is false.
const options = process.execArgv.includes('--test-only') ? { only: true } : {}
lock(test)

function isModulePackage(folder) {
  const manifest = join(folder, 'package.json')
  if (existsSync(manifest)) return /"type"\s*:\s*"module"/.test(readFileSync(manifest, 'utf8'))
  return folder !== dirname(folder) && isModulePackage(dirname(folder))
}

/** Chooses the loader as Node does for a main file. */
async function load() {
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(' ')
  const isModule =
    /\.m[jt]s$/.test(file) || (!/\.c[jt]s$/.test(file) && isModulePackage(dirname(file)))
  if (!isModule && !/--(import|(experimental-)?loader)\b/.test(flags)) {
    Module._load(file, null, true)
    if (require.cache[file]) return
  }
  await import(pathToFileURL(file).href)
}

async function canary(context) {
  const libraries = await loadLibraries(dirname(file))
  failCanary([...libraries, ['assert', context.assert]])
}

load()
  .catch((error) => {
    console.error(error)
    // The reporter names a result that has the file's path by the file alone.
    test(job.hidden ? 'loading' : file, options, () => {
      throw error
    })
  })
  .then(() => {
    test(job.canary, options, canary)
  })
