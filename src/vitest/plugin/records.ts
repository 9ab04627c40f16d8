import { earlierReplies } from '../../data/transcript.ts'
import type { StoredArm } from '../../store/read.ts'
import type { PackedRecord, RecordPage } from '../protocol.ts'

// One message is in memory twice over while it is sent.
const PAGE_BYTES = 32 * 2 ** 20

export async function pageOf(
  { trials, settings: { answer: ownAnswer, turns } }: StoredArm,
  { from, full }: { from: number; full: boolean },
): Promise<RecordPage> {
  const records: PackedRecord[] = []
  let bytes = 0
  for (const trial of trials.slice(from)) {
    if (bytes > PAGE_BYTES) return { records, next: from + records.length }
    const texts = {
      prompt: await trial.bytes('prompt'),
      reply: await trial.bytes('reply'),
      ...(Boolean(ownAnswer) && { answer: await trial.bytes('answer') }),
      ...(Boolean(turns) && {
        replies: Buffer.from(JSON.stringify(earlierReplies(await trial.transcript()))),
      }),
      ...(full && {
        diff: await trial.bytes('diff'),
        transcript: Buffer.from(JSON.stringify(await trial.transcript())),
      }),
    }
    for (const text of Object.values(texts)) bytes += text?.length ?? 0
    records.push({ ...trial.figures, testResults: (await trial.grade())?.results ?? [], texts })
  }
  return { records, next: null }
}
