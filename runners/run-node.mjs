// Runs the hidden tests: run-node.mjs REPORT CANARY FILE..., from the workspace.
// `node --test` is not used, because it takes each file's results from that file's stdout.
import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const [report, canary, ...files] = process.argv.slice(2)
const beside = (name) => fileURLToPath(new URL(name, import.meta.url))

const batches = files.map((file, index) => {
  const part = `${report}.${index}`
  const reporter = `--test-reporter=${beside('node-reporter.mjs')}`
  const args = [reporter, `--test-reporter-destination=${part}`, beside('node-file.mjs')]
  spawnSync(process.execPath, [...args, file, canary], { stdio: 'inherit' })
  try {
    const results = JSON.parse(readFileSync(part, 'utf8'))
    return results.map((result) => ({ ...result, name: `${file} > ${result.name}` }))
  } catch {
    return []
  }
})
writeFileSync(report, JSON.stringify(batches))
