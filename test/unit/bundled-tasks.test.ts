import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readTree } from '../../src/files/disk.ts'
import { overlay } from '../../src/files/tree.ts'
import { repository } from '../support/folders.ts'
import { grading, statuses } from '../support/grading.ts'
import { hasPytest, need } from '../support/programs.ts'

const tasks = join(repository, 'tasks')

test.for(readdirSync(tasks))(
  '%s passes its reference, and catches its starter and every mutant',
  { timeout: 180_000 },
  async (name, context) => {
    if (readdirSync(join(tasks, name, 'hidden')).some((file) => file.endsWith('.py'))) {
      need(context, 'pytest', hasPytest)
    }
    const { task, grade } = await grading(context, join(tasks, name))
    const mutants = readdirSync(join(tasks, name, 'mutants'))
    expect(mutants.length).toBeGreaterThan(2)
    for (const mutant of mutants) {
      const files = overlay(task.solution, readTree(join(tasks, name, 'mutants', mutant)))
      expect(statuses(await grade(files)), mutant).toContain('failed')
    }
  },
)
