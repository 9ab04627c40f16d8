import { join, resolve } from 'node:path'
import { explained, SetupError } from '../../base/errors.ts'
import { readText } from '../../base/input/text.ts'
import { Memo } from '../../base/memo.ts'
import type { Recipe } from '../../parts/prompt/rewriter.ts'
import { mentions } from '../../parts/prompt/terms.ts'
import { NO_TASK } from '../../parts/task/load.ts'
import type { Task } from '../../parts/task/task.ts'
import type { Settings } from '../settings.ts'
import type { ArmSettings } from './arm-schema.ts'

/** What an arm's prompts on one task are made of. */
export interface PromptSource {
  /** Null where the arm has a prompt of its own and the task has no spec. */
  spec: string | null
  /** How the spec is rewritten. Absent where it is not. */
  recipe: Recipe | undefined
}

/** Reads specs and readies rewriters, each once. It needs no agent and no sandbox. */
export class PromptSources {
  readonly #settings: Pick<Settings, 'root' | 'env'>
  readonly #memo = new Memo()

  constructor(settings: Pick<Settings, 'root' | 'env'>) {
    this.#settings = settings
  }

  async for(task: Task, arm: ArmSettings): Promise<PromptSource> {
    const { prompt } = arm
    const spec = this.#spec(task, arm)
    if (typeof prompt !== 'object' || prompt.kind !== 'restyle' || spec === null) {
      return { spec, recipe: undefined }
    }
    const absent = task.requiredTerms.find((term) => !mentions(spec, term))
    if (absent) {
      throw new SetupError(
        `${task.name}/task.yaml requires the term "${absent}", which ${arm.spec} does not have. Correct one of them.`,
      )
    }
    const { root, env } = this.#settings
    const { Rewriter } = await import('../../parts/prompt/rewriter.ts')
    const name = typeof prompt.model === 'string' ? prompt.model : 'a scripted model'
    const rewriter = await explained(`its rewriter is ${name}, but `, () =>
      this.#memo.once(['rewriter', prompt], () => Rewriter.prepare(prompt, root, env)),
    )
    return { spec, recipe: rewriter.recipeFor(spec, task.requiredTerms) }
  }

  /** The task's own spec, whichever text an arm gives its agent. Null where it has none. */
  commonSpec(task: Task): string | null {
    return this.#spec(task, { spec: 'spec.md', prompt: '' })
  }

  #spec(task: Task, { spec, prompt }: Pick<ArmSettings, 'spec' | 'prompt'>): string | null {
    if (task.name === NO_TASK) return null
    if (task.spec && spec === 'spec.md') return task.spec
    const path = resolve(task.folder, spec)
    const shown = join(task.name, spec)
    try {
      const text = this.#memo.once(['spec', path], () => readText(path, shown))
      if (text.trim()) return text
      throw new SetupError(`${shown} is empty. Write in it what the agent is to do.`)
    } catch (error) {
      if (typeof prompt === 'string' && spec === 'spec.md') return null
      throw error
    }
  }
}
