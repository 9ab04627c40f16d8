import { ProgressDisplay } from '../../reporters/terminal/progress.ts'
import { Environments } from '../engine/prepare/environments.ts'
import { RunResources } from '../engine/run-resources.ts'
import { resolveSettings, type Settings, variableFor } from '../engine/settings.ts'
import { locationOf } from '../store/location.ts'
import { locateConfig } from './config.ts'
import { lookOf } from './look.ts'

export interface ProjectOptions {
  config?: string
  project?: string
}

const FLAGS = ['sandbox', 'reuse', 'seed', 'store', 'concurrency', 'budgetUsd', 'queue'] as const

/** Flags that stand for the plugin's options. */
export type VitestFlags = Partial<Record<(typeof FLAGS)[number], string>>

/** Makes each win over the config, as its variable does. */
export function setVariables(flags: VitestFlags): void {
  for (const key of FLAGS) {
    const value = flags[key]
    if (value)
      process.env[variableFor(key)] = key === 'store' ? locationOf(process.cwd(), value) : value
  }
}

/** The plugin's settings in the project that this folder is in, or else the defaults. */
export async function projectSettings({ config, project }: ProjectOptions): Promise<Settings> {
  const where = locateConfig(config)
  const settings = where && (await (await import('./load.ts')).settingsIn({ ...where, project }))
  return settings || resolveSettings(process.cwd(), {}, process.env)
}

/** Lends `use` the sandboxes and the store. Progress goes to stderr, and Ctrl-C cancels. */
export async function withResources<T>(
  use: (
    resources: RunResources,
    print: (text: string, to?: NodeJS.WriteStream) => void,
  ) => Promise<T>,
  { quiet = false } = {},
): Promise<T> {
  const live = Boolean(process.stderr.isTTY) && !process.env.CI
  const progress = new ProgressDisplay({
    ...lookOf(process.env, process.stderr),
    live,
    print: console.error,
  })
  const resources = new RunResources((step) => (live || !quiet) && progress.show(step))
  const cancel = () => resources.cancel()
  const leave = resources.enter()
  process.once('SIGINT', cancel)
  try {
    return await use(resources, (text, to = process.stdout) => {
      progress.clear()
      to.write(`${text}\n`)
    })
  } finally {
    process.off('SIGINT', cancel)
    progress.clear()
    await leave()
  }
}

export function checkContextOf(resources: RunResources, settings: Settings) {
  const context = resources.context(settings)
  return {
    ...context,
    environments: new Environments(context, settings, resources.backends(settings)),
  }
}
