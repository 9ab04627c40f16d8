import { explained } from '../../base/errors.ts'
import type { DeclaredArm } from '../../data/arm.ts'
import { type Departure, departureOf } from '../../parts/prompt/measure.ts'
import { findTasks } from '../../parts/task/find.ts'
import { loadTask } from '../../parts/task/load.ts'
import { obtainRewrite } from '../attempt/rewriting.ts'
import { parseArm } from '../prepare/arm-schema.ts'
import { originalAmong } from '../prepare/description.ts'
import { PromptSources } from '../prepare/prompt-sources.ts'
import type { RunResources } from '../run-resources.ts'
import type { Settings } from '../settings.ts'

/** One text that an arm's agent would be asked, or why there is none. */
export type ShownPrompt = Omit<DeclaredArm, 'options' | 'place' | 'name'> & {
  arm: string
  task: string
  madeBy: string
  original: string
  /** The trials that get it, among those that were looked at, and how many the arm has. */
  numbers: number[]
  n: number
} & (({ text: string } & Departure) | { text: null; fault: string })

/** The first `count` prompts of one experiment's arms that vary the spec. It needs no agent. */
export async function promptsOf(
  arms: DeclaredArm[],
  count: number,
  settings: Settings,
  resources: RunResources,
): Promise<ShownPrompt[]> {
  const context = resources.context(settings)
  const sources = new PromptSources(settings)
  const cells = []
  for (const arm of arms) {
    const own = await explained(`${arm.file}: `, () => parseArm(arm))
    const parts = await explained(`${arm.file}: Arm "${arm.name}": `, async () => {
      const found = []
      for (const folder of own.task ? findTasks(settings.root, [own.task].flat()) : []) {
        const task = await loadTask(folder, context)
        const source = await sources.for(task, own)
        found.push({
          task: task.name,
          file: own.spec,
          rewritten: Boolean(source.recipe),
          ...source,
        })
      }
      return found
    })
    cells.push(...parts.map((part) => ({ ...part, arm, own })))
  }

  const shown: ShownPrompt[] = []
  for (const cell of cells) {
    const { arm, own, task, spec, recipe } = cell
    const original = originalAmong(
      cell,
      cells.filter((peer) => peer.task === task),
    )
    if (original === null || spec === null || (!recipe && (own.prompt || spec === original)))
      continue
    const head = {
      file: arm.file,
      experiment: arm.experiment,
      arm: arm.name,
      task,
      original,
      n: own.n,
    }
    const madeBy = recipe?.rewriter.label ?? own.spec
    const byText = new Map<string, ShownPrompt>()
    for (let number = 1; number <= Math.min(count, own.n); number++) {
      const onStart = async () => context.onWork(`rewriting for ${arm.name} #${number}`)
      const { stored, made } = recipe
        ? await obtainRewrite(recipe, number, {
            db: await resources.db(settings.location),
            signal: resources.signal,
            onStart,
          })
        : { stored: { text: spec } }
      if (made?.text === null) {
        byText.set(`\0${number}`, {
          ...head,
          madeBy,
          numbers: [number],
          text: null,
          fault: made.fault,
        })
        if (made.hopeless) break
      }
      if (!stored) continue
      const { text } = stored
      const departure = departureOf(original, text, recipe?.rewriter.settings.terms ?? [])
      const numbers = [...(byText.get(text)?.numbers ?? []), number]
      byText.set(text, { ...head, madeBy, numbers, text, ...departure })
    }
    shown.push(...byText.values())
  }
  return shown
}
