import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findProgram } from '../../../src/base/files/paths.ts'
import { folder, repository } from '../../support/folders.ts'
import { processesWith } from '../../support/processes.ts'
import { need } from '../../support/programs.ts'
import { start } from '../../support/project.ts'

test('leaves no process when we are killed while it starts', async (context) => {
  const bwrap = findProgram('bwrap', process.env.PATH)
  need(context, 'bwrap', bwrap)
  // It starts late, so that we are surely gone by the time that it has something to tell us.
  const root = folder({ bwrap: `#!/bin/sh\nsleep 1; exec '${bwrap}' "$@"` })
  chmodSync(join(root, 'bwrap'), 0o755)
  const script = `import { createJiti } from 'jiti'
    const source = ${JSON.stringify(join(repository, 'src/parts/sandbox/local/bubblewrap.ts'))}
    const { bubblewrap } = await createJiti(source).import(source)
    const plan = { binds: [{ from: '/', to: '/' }] }
    bubblewrap('${root}/bwrap', 'setpriv').start(plan, ['sh', '-c', 'read line', '${root}'], process.env)
    process.kill(process.pid, 'SIGKILL')`
  const args = ['--input-type=module', '--eval', script]
  expect(await start(process.execPath, args, { cwd: repository }).done).toMatchObject({
    code: null,
    stderr: '',
  })
  await expect.poll(() => processesWith(root), { timeout: 20_000 }).toEqual([])
})
