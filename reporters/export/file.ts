import { resolve } from 'node:path'
import type { Reporter } from 'vitest/node'
import { suggest } from '../../src/base/input/suggest.ts'
import type { Progress } from '../../src/data/progress.ts'
import { FORMAT_NAMES, type FormatName } from './formats.ts'

/** A Vitest reporter that the plugin also tells of its trials. */
export interface TrialsReporter extends Reporter {
  onTrialsProgress?(progress: Progress): void
  onTrialsEnd?(ended: { run: string; store: string; root: string }): unknown
}

/** For Vitest's `reporters`: writes each run to a file, by its path from the root of the config. */
export function fileReporter(format: FormatName, path: string): Reporter {
  if (!FORMAT_NAMES.includes(format)) {
    throw new Error(
      `fileReporter(): there is no format "${format}". ${suggest(format, FORMAT_NAMES)}`,
    )
  }
  if (typeof path !== 'string' || !path)
    throw new Error('fileReporter() takes a format, and then the path of a file.')
  const reporter: TrialsReporter = {
    async onTrialsEnd({ run, store, root }) {
      await (await import('./write.ts')).exportRun(run, {
        format,
        store,
        output: resolve(root, path),
      })
    },
  }
  return reporter
}
