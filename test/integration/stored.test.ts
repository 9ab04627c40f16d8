// Each folder of fixtures/stored was written by a release, and is never changed.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { FORMAT_NAMES } from '../../reporters/export/formats.ts'
import { readBaselines } from '../../src/analysis/baseline/file.ts'
import { runTrial } from '../support/engine.ts'
import { exportOf } from '../support/exports.ts'
import { folder, repository } from '../support/folders.ts'
import { answerTask, project } from '../support/project.ts'
import { copyOfStore } from '../support/stored.ts'

const STORED = join(repository, 'fixtures/stored')

/** Verdicts and warnings are worded anew at each reading. */
const keptOf = ({ experiments, ...run }) => ({
  ...run,
  experiments: experiments.map(({ name, seed, arms, gates, tallies }) => ({
    name,
    seed,
    arms,
    gates,
    tallies,
  })),
})

describe.for(readdirSync(STORED))('what was stored in format %s', (format) => {
  const original = (path) => join(STORED, format, path)
  const written = (path) => JSON.parse(readFileSync(original(path)))

  test('opens whole, exports in every format, and takes new trials', async () => {
    const root = folder(answerTask())
    const store = copyOfStore(root, format)
    expect(keptOf(JSON.parse(await exportOf(store)))).toMatchObject(keptOf(written('export.json')))
    for (const name of FORMAT_NAMES)
      expect(await exportOf(store, { format: name }), name).toContain('solver')
    expect(await runTrial(root, { agent: { kind: 'reference' } })).toMatchObject({
      testsPassed: true,
    })
  })

  test('has a baseline that still gates its task', async () => {
    const path = '__baselines__/a.exp.ts.json'
    expect(readBaselines(original(''), 'a.exp.ts').baselines).toMatchObject(written(path).baselines)
    const p = project({
      [path]: readFileSync(original(path)),
      'a.exp.ts': `import { command, describe, expect, gate, trial } from 'vitest-trials'
        describe('study', () => {
          const arm = trial('solver', { task: 'tasks/answer', n: 4, agent: command({ run: 'true' }) })
          gate('holds', () => expect(arm).toMatchBaseline('succeeded'))
        })`,
    })
    expect((await p.run({ code: 1 })).said).toMatch(
      /0\/4, against 4\/4 .* A significant regression/,
    )
  })
})
