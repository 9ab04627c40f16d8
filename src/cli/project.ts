import { ProgressDisplay } from '../../reporters/terminal/progress.ts'
import { Stages } from '../engine/prepare/environments.ts'
import { Workshop } from '../engine/run-resources.ts'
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
export type Flags = Partial<Record<(typeof FLAGS)[number], string>>

/** Makes each win over the config, as its variable does. */
export function setVariables(flags: Flags): void {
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
export async function withWorkshop<T>(
  use: (workshop: Workshop, print: (text: string) => void) => Promise<T>,
  { quiet = false } = {},
): Promise<T> {
  const live = Boolean(process.stderr.isTTY) && !process.env.CI
  const progress = new ProgressDisplay({
    ...lookOf(process.env, process.stderr),
    live,
    print: console.error,
  })
  const workshop = new Workshop((step) => (live || !quiet) && progress.show(step))
  const cancel = () => workshop.cancel()
  const leave = workshop.enter()
  process.once('SIGINT', cancel)
  try {
    return await use(workshop, (text) => {
      progress.clear()
      console.log(text)
    })
  } finally {
    process.off('SIGINT', cancel)
    progress.clear()
    await leave()
  }
}

export function benchContext(workshop: Workshop, settings: Settings) {
  const context = workshop.context(settings)
  return { ...context, stages: new Stages(context, settings, workshop.backends(settings)) }
}
