// Runs one hidden test file and then the canary: node-file.mjs FILE CANARY.
import './freeze-assert.cjs'
import assert from 'node:assert'
import { resolve } from 'node:path'
import test from 'node:test'
import { pathToFileURL } from 'node:url'

const [file, canary] = process.argv.splice(2)
Object.freeze(test)

try {
  await import(pathToFileURL(resolve(file)).href)
} catch (error) {
  console.error(error)
  test('loading', () => {
    throw error
  })
}
test(canary, () => {
  // node:test waits for an empty event loop, which a timer of the solution's would put off for good.
  setTimeout(() => process.emit('beforeExit', 0), 500).unref()
  assert.strictEqual(1, 2)
})
