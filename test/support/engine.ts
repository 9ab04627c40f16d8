import { PassThrough } from 'node:stream'
import { text } from 'node:stream/consumers'
import { exportLatestRun } from '../../src/cli/export.ts'
import { Run } from '../../src/engine/run.ts'
import { resolveSettings } from '../../src/engine/settings.ts'
import { NO_ENGINE } from './project.ts'

/**
 * Runs arms through the engine alone, which saves starting Vitest. `arms` maps names to options,
 * with the answer task and one trial by default. Gives the exported arms, and rejects as a run's
 * checks do.
 */
export async function runArms(root, arms, { options = {}, env = {}, signal = undefined } = {}) {
  const settings = resolveSettings(root, options, { PATH: process.env.PATH, ...NO_ENGINE, ...env })
  const progress = []
  const run = new Run({
    storeFile: settings.storeFile,
    signal: signal ?? new AbortController().signal,
    onProgress: (step) => progress.push(step),
  })
  const outline = { name: 'study', file: 'a.exp.ts', absentArms: [], gates: [] }
  const declared = Object.entries(arms).map(([name, own]) => ({
    name,
    experiment: outline.name,
    file: outline.file,
    options: { task: 'tasks/answer', n: 1, ...own },
  }))
  try {
    const experiment = await run.plan(settings, { ...outline, arms: declared })
    for (const { name } of declared) await experiment.collect(name)
  } finally {
    await run.end(true)
  }
  const out = new PassThrough()
  const printed = text(out)
  await exportLatestRun(root, settings.storeFile, out)
  out.end()
  const json = await printed
  const [{ arms: all }] = JSON.parse(json).experiments
  return { arms: Object.fromEntries(all.map((arm) => [arm.name, arm])), json, progress }
}

/** The one trial of one arm. */
export async function runTrial(root, arm, more = {}) {
  return (await runArms(root, { a: arm }, more)).arms.a.trials[0]
}
