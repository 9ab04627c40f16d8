import { decodeLeniently } from '../../base/input/text.ts'
import { knownActions } from '../../data/actions.ts'
import type { FullRecord } from '../../data/record.ts'
import type { PackedRecord } from '../protocol.ts'
import { engine } from './channel.ts'

/** An arm's records, a few at a time. Only `full` ones have their diff and transcript. */
export async function* recordsOf(experiment: string, arm: string, full: boolean) {
  for (let from: number | null = 0; from !== null; ) {
    const page = await engine().records(experiment, arm, { from, full })
    yield* page.records.map(unpack)
    from = page.next
  }
}

function unpack({ texts, ...figures }: PackedRecord): FullRecord {
  const text = (part: keyof typeof texts) =>
    texts[part] ? new TextDecoder('utf-8', { ignoreBOM: true }).decode(texts[part]) : null
  const readers = {
    prompt: () => text('prompt') ?? '',
    reply: () => text('reply'),
    diff: () => text('diff'),
    transcript: () => JSON.parse(text('transcript') ?? '[]'),
  }
  const actions = () => knownActions(readers.transcript(), figures.toolCalls)
  if ('transcript' in texts)
    Object.defineProperty(figures, 'actions', { get: actions, enumerable: true })
  const raw = 'answer' in texts ? texts.answer : texts.reply
  const answer = () => (raw ? decodeLeniently(raw) : null)
  const replies = () => [...JSON.parse(text('replies') ?? '[]'), readers.reply()]
  for (const [part, get] of Object.entries({ ...readers, answer, replies })) {
    if (part in texts || !(part in readers))
      Object.defineProperty(figures, part, { get, enumerable: true })
  }
  return figures as FullRecord
}
