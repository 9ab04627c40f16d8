import { randomUUID } from 'node:crypto'
import { EventEmitter } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { z } from 'zod'
import { messageOf, UnknownName } from '../../base/errors.ts'
import { parseJson } from '../../base/lines.ts'
import type { Progress } from '../../data/progress.ts'
import { itemSchema, type RequestedItem } from './requests.ts'

const status = z.enum(['queued', 'running', 'passed', 'failed', 'cancelled'])

export const stateSchema = z.object({
  id: z.string(),
  createdAt: z.string(),
  status,
  items: z.array(
    z.object({
      request: itemSchema,
      status,
      run: z.string().nullable().describe('The id of its run, once that has begun.'),
      progress: z
        .object({ done: z.number(), total: z.number() })
        .nullable()
        .describe('Of the experiment that is under way.'),
      problems: z.array(z.string()).describe('Why it failed.'),
    }),
  ),
})

export type Batch = z.output<typeof stateSchema>
export type BatchItem = Batch['items'][number]

/** Runs an item to its end, and gives why it failed. */
export type Runner = (
  item: BatchItem,
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
) => Promise<string[]>

export const isOpen = ({ status }: { status: Batch['status'] }) =>
  status === 'queued' || status === 'running'

/** Batches, run one item at a time and kept in a folder, so that the next server goes on with them. */
export class Batches {
  /** Emits `('progress', progress)` and `('status', batch)` under each batch's id. */
  readonly events = new EventEmitter().setMaxListeners(0)
  /** Goes up with every change that a report would show. */
  version = 0
  readonly #folder: string
  readonly #runner: Runner
  readonly #all: Batch[]
  #current: { batch: Batch; cancel: AbortController } | undefined
  readonly #queue = pLimit(1)

  constructor(folder: string, runner: Runner) {
    this.#folder = folder
    this.#runner = runner
    mkdirSync(folder, { recursive: true })
    const files = readdirSync(folder).filter((name) => name.endsWith('.json'))
    this.#all = files
      .flatMap((name) => {
        const { data } = stateSchema.safeParse(parseJson(readFileSync(join(folder, name), 'utf8')))
        if (!data) {
          console.error(
            `${join(folder, name)} is damaged, so its batch is left out. Its trials are stored.`,
          )
        }
        return data ?? []
      })
      .sort((a, b) => a.createdAt.localeCompare(b.createdAt))
  }

  resume(): void {
    for (const batch of this.#all.filter(isOpen)) this.#enqueue(batch)
  }

  list(): Batch[] {
    return this.#all.toReversed()
  }

  get(id: string): Batch {
    const batch = this.#all.find((one) => one.id === id)
    if (batch) return batch
    throw new UnknownName(`There is no batch "${id}".`)
  }

  add(requests: RequestedItem[]): Batch {
    const items = requests.map(
      (request): BatchItem => ({
        request,
        status: 'queued',
        run: null,
        progress: null,
        problems: [],
      }),
    )
    const batch: Batch = {
      id: randomUUID(),
      createdAt: new Date().toISOString(),
      status: 'queued',
      items,
    }
    this.#save(batch)
    this.#all.push(batch)
    this.#enqueue(batch)
    return batch
  }

  cancel(id: string): Batch {
    const batch = this.get(id)
    if (!isOpen(batch)) return batch
    for (const open of [batch, ...batch.items].filter(isOpen)) open.status = 'cancelled'
    if (this.#current?.batch === batch) this.#current.cancel.abort()
    this.#save(batch)
    return batch
  }

  #enqueue(batch: Batch): void {
    this.#queue(() => this.#work(batch)).catch((error) => console.error(messageOf(error)))
  }

  async #work(batch: Batch): Promise<void> {
    const cancel = new AbortController()
    this.#current = { batch, cancel }
    for (const item of batch.items) {
      if (!isOpen(item)) continue
      batch.status = item.status = 'running'
      this.#save(batch)
      const problems = await this.#runner(item, cancel.signal, (progress) =>
        this.#note(batch, item, progress),
      ).catch((error) => [messageOf(error)])
      if (isOpen(item))
        Object.assign(item, { problems, status: problems.length > 0 ? 'failed' : 'passed' })
      this.#save(batch)
    }
    if (!isOpen(batch)) return
    batch.status = batch.items.some((item) => item.status === 'failed') ? 'failed' : 'passed'
    this.#save(batch)
  }

  #note(batch: Batch, item: BatchItem, progress: Progress): void {
    if ('done' in progress) item.progress = { done: progress.done, total: progress.total }
    if (progress.type === 'counted') this.version++
    if (progress.type === 'planned') {
      item.run = progress.run
      this.#save(batch)
    }
    this.events.emit(batch.id, 'progress', progress)
  }

  #save(batch: Batch): void {
    const file = join(this.#folder, `${batch.id}.json`)
    writeFileSync(`${file}.tmp`, JSON.stringify(batch), { flush: true })
    renameSync(`${file}.tmp`, file)
    this.version++
    this.events.emit(batch.id, 'status', batch)
  }
}
