// Writes the experiment that runs a folder of mined or imported tasks.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { escapePath } from 'tinyglobby'
import { slugOf } from '../parts/task/write.ts'
import { configWithPlugin, OWN_CONFIG } from './config.ts'

const source = (
  name: string,
  glob: string,
) => `import { builtin, compare, describe, idle, reference, trial } from 'vitest-trials'

const task = ${JSON.stringify(glob)}
const model = process.env.TRIALS_MODEL

describe('${name}', () => {
  if (!model) {
    // This needs no key: it sets each task's own solution against doing nothing.
    const nothing = trial('nothing', { task, agent: idle(), n: 1 })
    compare(trial('solution', { task, agent: reference(), n: 1 }), nothing)
    return
  }

  // Put your own agent here, and the change that you want to try in the second arm.
  const setup = { task, agent: builtin({ model }), limits: { timeMs: 600_000 } }
  const plain = trial('plain', setup)
  const changed = trial('changed', {
    ...setup,
    prompt: (spec) => \`\${spec}\\nRun the tests before you finish.\\n\`,
  })
  // See what this costs with: npx trials plan
  compare(changed, plain, { stopEarly: { detect: 0.15 } })
})
`

/** Gives the file's path. One that is there already stays as it is. */
export function writeSuiteExperiment(name: string, root: string, output: string): string {
  const folder = relative(root, output)
  const own = folder === 'tasks' ? name : [name, slugOf(folder)].filter(Boolean).join('-')
  const file = join(root, 'experiments', `${own}.exp.ts`)
  if (existsSync(file)) return file
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, source(own, `${folder ? `${escapePath(folder)}/` : ''}*`))
  return file
}

/** The commands that run it. */
export function nextSteps(root: string, experiment: string): string[] {
  const config = configWithPlugin(root)
  const named = config?.endsWith(OWN_CONFIG) ? `--config ${OWN_CONFIG} ` : ''
  return [
    ...(config ? [] : ['npx trials init']),
    `npx vitest run ${named}--project bench ${experiment}`,
  ]
}
