import { mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { treeOf } from '../../../src/base/files/tree.ts'
import { runCaller } from '../../support/caller.ts'
import { repository, writeFiles } from '../../support/folders.ts'
import { startProvider } from '../../support/providers.ts'
import { open, provider } from '../../support/sandboxes.ts'

// The way of macOS, which runs on Linux too.
const way = 'sandbox-runtime'

test('hides the project, the home folder and other sandboxes, and shows a mount', async (context) => {
  // Outside the temporary folder, which is hidden in any case.
  const base = mkdtempSync(join(repository, 'node_modules/.trials-test-'))
  const [root, home] = [join(base, 'project'), join(base, 'home')]
  writeFiles(base, { 'project/secret': 'x', 'home/secret': 'x', 'project/tool/data': 'mounted' })
  vi.stubEnv('HOME', home)
  onTestFinished(() => {
    vi.unstubAllEnvs()
    rmSync(base, { recursive: true })
  })
  const other = await open(provider(context, way), { workspace: treeOf({ work: 'secret' }) })
  const sandbox = await open(provider(context, way, { root }), { mounts: [join(root, 'tool')] })
  const paths = [`${root}/secret`, `${home}/secret`, `${other.workspace}/work`]
  expect((await sandbox.exec({ run: `cat ${paths.join(' ')} ${root}/tool/data` })).stdout).toBe(
    'mounted',
  )
})

test('keeps hidden tests and support files from being changed, and adds no file', async (context) => {
  const files = { workspace: treeOf({ 'hidden/test': 'x' }), support: treeOf({ own: 'x' }) }
  const sandbox = await open(provider(context, way), { ...files, readOnly: ['hidden'] })
  const run = `for path in hidden/test ${sandbox.support}/own .mcp.json; do echo > $path && echo $path; done`
  expect((await sandbox.exec({ run })).stdout).toBe('.mcp.json\n')
  expect([...(await sandbox.copyOut()).keys()]).toEqual(['.mcp.json', 'hidden/test'])
})

test('has a network only where it is asked for', async (context) => {
  await using server = await startProvider('openai')
  for (const network of [false, true, false]) {
    const sandbox = await open(provider(context, way), { network })
    const { code } = await sandbox.exec({ run: `node -e "fetch('${server.url}')"` })
    expect(code).toBe(network ? 0 : 1)
  }
})

test('runs and grades a whole trial through the gateway', async (context) => {
  provider(context, way)
  await using model = await startProvider('anthropic')
  const code = "await text(); execSync('echo 42 > answer.txt'); console.log(process.cwd())"
  const trial = await runCaller('anthropic', model, code, { env: { TRIALS_LOCAL: way } })
  expect(trial).toMatchObject({ testsPassed: true, inputTokens: 100 })
  // Only this way shows the workspace at its place on the host.
  expect(trial.reply).toMatch(/box-\w+\/workspace\n$/)
})

test('gives programs that ignore TMPDIR on a Mac a folder, with room for a socket', async (context) => {
  const sandbox = await open(provider(context, way))
  const run = `: > "$CLAUDE_CODE_TMPDIR/a" && : > "$TMPPREFIX"1 && printf %s "$TMPDIR"`
  const { code, stdout } = await sandbox.exec({ run })
  expect([code, stdout.length <= 50]).toEqual([0, true])
})
