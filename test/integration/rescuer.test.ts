import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, test } from 'vitest'
import { startRescuer } from '../../src/parts/sandbox/rescuer.ts'
import { folder } from '../support/folders.ts'

test('a sandbox’s keeper is still heard while a rescuer holds its pipes', async () => {
  const keeper = spawn('cat')
  let heard = ''
  keeper.stdout.on('data', (data) => {
    heard += data
  })
  const hold = [keeper.stdin, keeper.stdout, keeper.stderr]
  const rescuer = startRescuer({ line: 'true', gives: 'archive', hold }, folder({}))
  keeper.stdin.write('ready')
  await expect.poll(() => heard, { timeout: 10_000 }).toBe('ready')
  await rescuer.end(false)
  keeper.stdin.end()
  expect(await once(keeper, 'close')).toEqual([0, null])
})
