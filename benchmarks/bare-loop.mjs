// What trivial trials can't do without: their two sandboxes, workspaces and commands. No Vitest,
// store, diff or statistics. overhead.mjs bundles it, and runs it in its project.
import { readTree } from '../src/base/files/disk.ts'
import { startLocal } from '../src/parts/sandbox/local/local.ts'
import { findRuntimes } from '../src/parts/sandbox/runtimes.ts'

const [count, solve, check] = process.argv.slice(2)
const root = process.cwd()
const runtimes = await findRuntimes(root, process.env)
const sandboxes = await startLocal({ root, runtimes, searchPath: process.env.PATH })
const starter = readTree('task/workspace')
const hidden = [...readTree('task/hidden')].map(([path, entry]) => [`hidden/${path}`, entry])

for (let trial = 0; trial < Number(count); trial++) {
  const agent = await sandboxes.create({ workspace: starter })
  await agent.exec({ run: solve, stdin: 'Write the answer.' })
  const left = await agent.copyOut()
  await agent.close()
  const grader = await sandboxes.create({ workspace: new Map([...left, ...hidden]) })
  await grader.exec({ run: check })
  const { stdout } = await grader.exec({ run: 'cat results.tap' })
  await grader.close()
  if (!stdout.startsWith('ok')) throw new Error(`The test did not pass: ${stdout}`)
}
