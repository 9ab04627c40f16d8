import { setTimeout } from 'node:timers/promises'
import { withDeadline } from '../../base/deadline.ts'
import { hashData } from '../../base/hash.ts'
import type { RewriteSpend } from '../../data/record.ts'
import { type ChosenModel, chooseModel } from '../provider/choose.ts'
import { isProviderFailure, ModelError, retryDelayMs, type Usage } from '../provider/model.ts'
import { RewriteFault, specFrom } from './reply.ts'
import { requestFor } from './request.ts'
import { type Draft, LANGUAGES, languageOf } from './rules/rules.ts'
import type { RestyleSettings } from './schema.ts'
import { type Style, styleOf } from './styles.ts'
import { protect, restoreTerms } from './terms.ts'

/** Raise it when a change to a style's aim or to the request could give another rewrite. */
export const REWRITER_REVISION = 1
const TRIES = 3
// Ollama's own default can be too small for a spec and its rewrite.
const OLLAMA_INPUT_TOKENS = 8192

/** One spec, and how it is to be rewritten. */
export interface Recipe {
  /** Covers all that decides the rewrites. Arms with the same one share them. */
  key: string
  spec: string
  required: readonly string[]
  rewriter: Rewriter
}

export type Rewrite = RewriteSpend & { ms: number } & (
    | { text: string }
    | { text: null; fault: string /** Another try would fail alike. */; hopeless: boolean }
  )

/** Protects a spec's terms, applies a style's rules, has a model finish it, and checks that. */
export class Rewriter {
  readonly settings: RestyleSettings
  /** The model that rewrites. Absent where the rules work alone. */
  readonly model: ChosenModel | undefined
  readonly #style: Style
  /** By recipe and number. With a fixed seed, the same request would get the same reply. */
  readonly #faults = new Map<string, string[]>()

  private constructor(settings: RestyleSettings, model: ChosenModel | undefined) {
    this.settings = settings
    this.model = model
    this.#style = styleOf(settings.style)
  }

  /** Spends nothing. A `SetupError` from here continues "Arm x rewrites with its model, but ". */
  static async prepare(settings: RestyleSettings, root: string, env: NodeJS.ProcessEnv) {
    const { model, maxOutputTokens } = settings
    if (!model) return new Rewriter(settings, undefined)
    const ollama = typeof model === 'string' && model.startsWith('ollama/')
    const { contextTokens = ollama ? maxOutputTokens + OLLAMA_INPUT_TOKENS : undefined } = settings
    const chosen = await chooseModel({ ...settings, model, contextTokens }, root, env)
    await chosen.model.check({ tools: false })
    return new Rewriter(settings, chosen)
  }

  get label(): string {
    return `${this.#style.name}, ${this.model?.name ?? 'rules only'}`
  }

  recipeFor(spec: string, required: readonly string[]): Recipe {
    const { style, terms, maxOutputTokens } = this.settings
    const model = this.model && [REWRITER_REVISION, this.model.model.identity, maxOutputTokens]
    // Not the spec itself: an edit to what the rules drop changes nothing.
    const draft = this.#draft(spec, required, 1)
    const skeleton = restoreTerms(this.#style.rules(draft), draft.terms)
    const key = hashData([skeleton, style, terms.toSorted(), required.toSorted(), model])
    return { key, spec, required, rewriter: this }
  }

  /** Never rejects for what a model or `signal` does, so that the spend is always known. */
  async rewrite(
    { key, spec, required }: Recipe,
    number: number,
    signal: AbortSignal,
  ): Promise<Rewrite> {
    const start = performance.now()
    const own = [...this.settings.terms, ...required]
    const draft = this.#draft(spec, required, number)
    const skeleton = this.#style.rules(draft)
    const usages: Usage[] = []
    const result = (end: { text: string } | { text: null; fault: string; hopeless: boolean }) => ({
      ...end,
      ...this.#spendOf(usages),
      ms: Math.round(performance.now() - start),
    })
    const { model } = this.model ?? {}
    if (!model)
      return result({ text: `${restoreTerms(skeleton, draft.terms).trim() || spec.trim()}\n` })

    const faults = this.#faults.get(`${key} ${number}`) ?? []
    this.#faults.set(`${key} ${number}`, faults)
    const { maxOutputTokens, timeMs } = this.settings
    for (let tries = 1; ; tries++) {
      const { system, text } = requestFor(this.#style, draft, skeleton, faults)
      const messages = [{ role: 'user' as const, text }]
      const request = { system, messages, tools: [], maxOutputTokens, trial: number, think: false }
      const call = usages.length
      const onUsage = (usage: Usage) => usages.splice(call, 1, usage)
      try {
        const reply = await withDeadline(signal, timeMs, (signal) =>
          model.complete(request, { signal, onUsage }),
        )
        return result({ text: specFrom(reply, this.#style, draft, own) })
      } catch (error) {
        const { fault, hopeless, waitMs } = this.#judge(error, tries)
        if (error instanceof RewriteFault) faults.push(error.message)
        if (waitMs !== undefined && tries < TRIES)
          await setTimeout(waitMs, 0, { signal }).catch(() => {})
        if (waitMs === undefined || tries === TRIES || signal.aborted) {
          return result({ text: null, fault, hopeless })
        }
      }
    }
  }

  #draft(spec: string, required: readonly string[], number: number): Draft {
    const { masked, terms } = protect(spec, [...this.settings.terms, ...required])
    return { masked, terms, language: LANGUAGES[languageOf(masked)], required, number }
  }

  /** Without `waitMs`, it is not tried again at once. */
  #judge(error: unknown, tries: number): { fault: string; hopeless: boolean; waitMs?: number } {
    const { maxOutputTokens, timeMs } = this.settings
    const subject = `The rewrite by ${this.model?.name}`
    if (error instanceof RewriteFault) {
      const fix = /cut off/.test(error.message)
        ? `Raise the rewriter's maxOutputTokens from ${maxOutputTokens}.`
        : 'Try a stronger rewriter, or one with a temperature above 0.'
      const fault = `${subject} was rejected ${TRIES} times. ${error.message} ${fix}`
      return { fault, hopeless: false, waitMs: 0 }
    }
    if (!(error instanceof ModelError)) {
      if (Object(error).name !== 'AbortError') throw error
      return {
        fault: `${subject} took over ${timeMs} ms. Raise the rewriter's timeMs.`,
        hopeless: false,
      }
    }
    const fix =
      error.kind === 'context'
        ? " The spec and its rewrite don't fit the model's context. For Ollama, raise the rewriter's contextTokens."
        : ''
    const passing = error.kind === 'output' || (isProviderFailure(error) && error.kind !== 'auth')
    const waitMs = error.kind === 'output' ? 0 : retryDelayMs(error, tries - 1)
    return { fault: `${subject} failed: ${error.message}${fix}`, hopeless: !passing, waitMs }
  }

  #spendOf(usages: Usage[]): RewriteSpend {
    const total = (of: ((usage: Usage) => number) | null | undefined) => {
      if (!this.model) return 0
      return of && usages.length > 0 ? usages.reduce((sum, usage) => sum + of(usage), 0) : null
    }
    return {
      inputTokens: total(({ inputTokens }) => inputTokens),
      outputTokens: total(({ outputTokens }) => outputTokens),
      costUsd: total(this.model?.price),
    }
  }
}
