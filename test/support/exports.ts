import { PassThrough } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { exportRun } from '../../reporters/export/write.ts'

/** What `trials export` prints of the latest run, without the cost of a process. */
export async function exportOf(store, { format = 'json', cwd } = {}) {
  const output = new PassThrough()
  const printed = buffer(output)
  await exportRun('latest', { format, store, cwd, output })
  output.end()
  return String(await printed)
}
