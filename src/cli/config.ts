import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

const withExtensions = (name: string) =>
  ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((extension) => `${name}.config.${extension}`)

/** The config files that Vitest finds by itself. */
export const USUAL_CONFIGS = ['vitest', 'vite'].flatMap(withExtensions)

/** What `trials init` makes beside a config that is already there. */
export const OWN_CONFIG = 'vitest.trials.config.mts'

export function configWithPlugin(folder: string): string | undefined {
  const ours = (path: string) => existsSync(path) && /\btrials\b/.test(readFileSync(path, 'utf8'))
  return [...USUAL_CONFIGS, OWN_CONFIG].map((name) => join(folder, name)).find(ours)
}

/** The config that was named, or else the nearest in this package that has the plugin. */
export function locateConfig(
  named: string | undefined,
  folder = process.cwd(),
): { config: string; root?: string } | undefined {
  if (named) return { config: named }
  const config = configWithPlugin(folder)
  if (config) return { config, root: folder }
  const top = existsSync(join(folder, 'package.json')) || dirname(folder) === folder
  return top ? undefined : locateConfig(undefined, dirname(folder))
}
