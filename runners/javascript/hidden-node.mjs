// Runs hidden/ with node:test: hidden-node.mjs REPORT FILE..., from the workspace.
import { resolve } from 'node:path'
import { runTestFiles } from './node-files.mjs'
import { finish } from './results.cjs'

const [report, ...files] = process.argv.slice(2)
const starts = files.map((file) => ({ path: resolve(file) }))
finish(report, await runTestFiles(starts, process.cwd(), '--test-concurrency=1'))
