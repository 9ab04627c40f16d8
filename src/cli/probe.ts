import { basename, resolve } from 'node:path'
import { SetupError } from '../base/errors.ts'
import { quote } from '../base/shell.ts'
import { counts } from '../data/record.ts'
import { type ProbeResult, probeSample } from '../engine/inspect/probe.ts'
import { readArmFiles } from '../engine/prepare/arm-files.ts'
import type { SandboxName } from '../parts/sandbox/registry.ts'
import { samplesShown } from '../store/history.ts'
import { findRun } from '../store/read.ts'
import { type StoreOptions, withStore } from '../store/reading.ts'
import { lookOf } from './look.ts'
import { formatProbe } from './output/probe.ts'
import { checkContextOf, type ProjectOptions, projectSettings, withResources } from './project.ts'

export interface ProbeOptions extends ProjectOptions, StoreOptions {
  run?: string
  testNamePattern?: RegExp
  task?: string
  file: string[]
  timeout: number
  sandbox?: SandboxName
  json?: boolean
}

export async function printProbe(words: string[], options: ProbeOptions): Promise<void> {
  const { testNamePattern, task = '', timeout, sandbox, json } = options
  const settings = await projectSettings(options)
  const sources = options.file.map((path) => [
    basename(path),
    { kind: 'file', path: resolve(path) },
  ])
  const files = await readArmFiles(Object.fromEntries(sources), settings.root, settings.env)
  // One word is a shell line, and several are a program and its arguments.
  const run = words.length > 1 ? words.map(quote).join(' ') : String(words[0])
  const probe = { run, files, timeMs: timeout * 1000, sandbox }
  const results: ProbeResult[] = []
  await withStore(options, async (db) => {
    const all = await samplesShown(db, options.run ? await findRun(db, options.run) : undefined)
    const samples = all.filter(
      (sample) =>
        sample.task.includes(task) &&
        (testNamePattern?.test(`${sample.experiment} ${sample.arm}`) ?? true) &&
        sample.trials.some(({ figures }) => counts(figures)),
    )
    if (samples.length === 0)
      throw new SetupError('No stored trial fits. See what there is with: npx trials list')
    await withResources(
      async (resources) => {
        const context = checkContextOf(resources, settings)
        for (const sample of samples) results.push(await probeSample(sample, probe, context))
      },
      { quiet: true },
    )
  })
  console.log(
    json
      ? JSON.stringify({ command: run, arms: results }, null, 2)
      : formatProbe(results, lookOf(process.env)),
  )
}
