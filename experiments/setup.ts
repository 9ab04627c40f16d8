import { spawnSync } from 'node:child_process'
import { scripted } from 'vitest-trials'

/** The models that `TRIALS_MODEL` names, with commas between them. */
export const namedModels = (process.env.TRIALS_MODEL ?? '').split(',').filter(Boolean)

/** The first of them, or else a script of `fixtures/models`. */
export function model(script: string) {
  return namedModels[0] ?? scripted(`fixtures/models/${script}.yaml`)
}

export function hasPytest(): boolean {
  const probe = 'import importlib.util as u; exit(not u.find_spec("pytest"))'
  return spawnSync('python3', ['-c', probe]).status === 0
}

/** Whether pytest is missing. If so, it says how to get it. */
export function lacksPytest(experiment: string): boolean {
  if (hasPytest()) return false
  console.warn(`Skipping "${experiment}", which needs pytest: python3 -m pip install pytest`)
  return true
}

/** The option that a variable names, or else the first. */
export function choice<T>(variable: string, options: Record<string, T>): T {
  const names = Object.keys(options)
  const option = options[process.env[variable] || (names[0] as string)]
  if (option === undefined) throw new Error(`Set ${variable} to ${names.join(' or ')}.`)
  return option
}
