import type { Ballot } from '../analysis/tally/tally.ts'
import { dollars } from '../base/units.ts'
import type { AskingContext, Errand } from './ask-model.ts'
import { askOnce, prepareOwnModel } from './ask-model.ts'
import type { Settings } from './settings.ts'

const SYSTEM = 'You combine the answers of several reviewers into one.'
const MERGE: Errand = {
  noun: 'merge',
  where: 'tally(): merge',
  doing: 'A tally is merged',
  priced: 'tally',
}

/** Spends nothing. Rejects with a `SetupError` where the model can't be used. */
export const prepareSummarizer = (options: unknown, settings: Settings) =>
  prepareOwnModel(options, MERGE, settings)

/** Has a model merge the answers. */
export async function summarize(
  options: unknown,
  { k, answers }: Pick<Ballot, 'k' | 'answers'>,
  context: AskingContext,
): Promise<{ text: string; note: string }> {
  const model = await prepareSummarizer(options, context.settings)
  const listed = answers.map(
    (picks, index) =>
      `Reviewer ${index + 1}:\n${picks.map(({ id, reason }) => `${id}\t${reason}`).join('\n')}`,
  )
  const prompt = `${listed.join('\n\n')}\n\nCombine these into one list of the ${k} items to fix first. Reply with ${k} lines and nothing else, each an id, a tab, and a reason.\n`
  const { text, stored, costUsd } = await askOnce(model, MERGE, { system: SYSTEM, prompt }, context)
  const caveat = model.route
    ? 'It is one reply of the model, and another may differ.'
    : 'It is a script, and no evidence about any real model.'
  const paid = stored ? ' It was stored earlier.' : costUsd ? ` It cost ${dollars(costUsd)}.` : ''
  return { text, note: caveat + paid }
}
