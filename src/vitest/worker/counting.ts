import { FORBIDDEN, wordsIn } from '../../analysis/tally/hints.ts'
import { picksIn } from '../../analysis/tally/picks.ts'
import {
  type Answer,
  ballotOf,
  type Count,
  type Merge,
  tallyOf,
} from '../../analysis/tally/tally.ts'
import { hintsMessage } from '../../analysis/tally/validity.ts'
import type { BuiltinOptions } from '../../data/arm.ts'
import type { ModelSettings } from '../../data/model.ts'
import { counts, type TrialRecord } from '../../data/record.ts'
import type { Tally } from '../../data/tally.ts'
import { engine } from './channel.ts'
import type { ArmEntry } from './entries.ts'

/** A model that is shown every answer, and no kind, and writes the merged list. */
export type Summarizer = Pick<BuiltinOptions, keyof ModelSettings | 'price' | 'maxOutputTokens'>

export type MergeEntry = Merge | { name: string; summarizer: unknown }

export interface TallyEntry extends Count {
  arm: ArmEntry
  forbidden: readonly string[] | undefined
  merges: MergeEntry[]
  result?: Tally
}

/** Throws where the kind map is for other material, or generated material has been given away. */
export function checkMaterial(entry: TallyEntry): void {
  const { arm, map, forbidden = FORBIDDEN } = entry
  const { prompts = [], files = [] } = arm.material ?? {}
  const request = prompts.join('\n')
  const everything = [request, ...files.map(({ text }) => text)].join('\n')
  const names = entry.forbidden?.length === 0 ? [] : [...new Set(Object.values(map.byId))]
  entry.leaks = [...wordsIn(request, [...forbidden]), ...wordsIn(everything, names)]
  if (!map.materialHash) return
  const subject = `The tally of arm "${arm.name}"`
  if (!files.some(({ hash }) => hash === map.materialHash)) {
    throw new Error(
      `${subject} has a kind map of other material than any of the arm's files. Take both from one call of findings().`,
    )
  }
  if (entry.leaks.length > 0)
    throw new Error(`${subject} would be void. ${hintsMessage(entry.leaks)}`)
}

function answersOf(records: TrialRecord[]): Answer[] {
  return records.filter(counts).map(({ number, answer, inputHash, viewpoint }) => ({
    name: `#${number}`,
    text: answer,
    inputHash,
    viewpoint,
  }))
}

/** For a tally that a gate makes, which can't wait for a model. */
export function countNow(entry: TallyEntry, records: TrialRecord[]): void {
  checkMaterial(entry)
  const merges = entry.merges.filter((merge) => 'merge' in merge)
  if (merges.length < entry.merges.length) {
    throw new Error(
      'A tally with a model as its merge must be declared outside the gate, in the describe().',
    )
  }
  entry.result = tallyOf(answersOf(records), entry, merges)
}

/** No model is paid to merge a sample that is not `whole`. */
export async function countTallies(
  entry: TallyEntry,
  records: TrialRecord[],
  whole: boolean,
): Promise<void> {
  const answers = answersOf(records)
  const { ballot } = ballotOf(answers, entry)
  const merges: Merge[] = []
  for (const merge of entry.merges) {
    if ('merge' in merge) merges.push(merge)
    else if (whole && ballot.answers.length > 0) {
      const { text, note } = await engine().summarize(merge.summarizer, {
        k: entry.k,
        answers: ballot.answers,
      })
      const { picks } = picksIn(text, Object.keys(entry.map.byId))
      const odd =
        picks.length === entry.k
          ? ''
          : ` It gave ${picks.length} usable lines, of which the first ${entry.k} count.`
      merges.push({
        name: merge.name,
        merge: () => picks.slice(0, entry.k).map(({ id }) => id),
        note: note + odd,
      })
    }
  }
  entry.result = tallyOf(answers, entry, merges)
}
