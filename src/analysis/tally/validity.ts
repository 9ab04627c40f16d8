import { plural } from '../../base/units.ts'
import { listNames } from '../../base/words.ts'
import type { Validity } from '../../data/tally.ts'
import type { Pick } from './picks.ts'

const ENOUGH_ANSWERS = 10

export function validityOf(
  given: { inputHash?: string | null }[],
  { answers, items, k }: { answers: Pick[][]; items: { kind: string }[]; k: number },
  kinds: number,
  leaks: string[] | undefined,
): Validity[] {
  const hashes = new Set(given.map(({ inputHash }) => inputHash))
  const picked = new Set(items.map(({ kind }) => kind)).size
  const distinct = new Set(answers.map((picks) => String(picks.map(({ id }) => id).sort()))).size
  const uneven = answers.filter((picks) => picks.length !== k).length
  const check = (
    check: Validity['check'],
    holds: boolean | undefined,
    found: string,
    otherwise: string,
    level: 'failed' | 'warning' = 'failed',
  ): Validity => ({
    check,
    status: holds === undefined ? 'unknown' : holds ? 'passed' : level,
    message: holds ? found : otherwise,
  })
  const hashed = [...hashes].every(Boolean)
  return [
    check(
      'same_input',
      hashed ? hashes.size <= 1 : undefined,
      'All agents got the same bytes.',
      hashed
        ? `The agents got ${hashes.size} different inputs. Take times, random values and paths out of the material.`
        : 'Nothing here shows that all agents got the same bytes.',
    ),
    ...(leaks
      ? [
          check(
            'no_hints',
            leaks.length === 0,
            'No kind is named in the material or the request.',
            hintsMessage(leaks),
          ),
        ]
      : []),
    check(
      'two_kinds',
      picked >= 2,
      `${picked} kinds were picked.`,
      `${picked === 1 ? 'Only one kind was' : 'Nothing was'} picked, so no merge could drop one. Even out the counts and shuffle.`,
    ),
    check(
      'unpicked_kind',
      picked < kinds,
      `${plural(kinds - picked, 'kind')} got no vote.`,
      'Every kind was picked, so the agents may not tell them apart. Merge similar kinds.',
    ),
    check(
      'answers_differ',
      distinct !== 1,
      'The answers differ.',
      'All answers pick the same items. One item stands out: add more of its kind.',
      'warning',
    ),
    check(
      'enough_answers',
      answers.length >= ENOUGH_ANSWERS,
      'There are enough answers.',
      `There ${answers.length === 1 ? 'is' : 'are'} only ${plural(answers.length, 'answer')}. Use ${ENOUGH_ANSWERS} or more.`,
      'warning',
    ),
    check(
      'k_picks',
      uneven === 0,
      `Each answer has ${plural(k, 'pick')}.`,
      `${uneven} of the answers ${uneven === 1 ? 'has' : 'have'} more or fewer than ${plural(k, 'pick')}. All of their picks count.`,
      'warning',
    ),
  ]
}

export const hintsMessage = (leaks: string[]) =>
  `The request or the material says ${listNames(leaks.map((word) => `"${word}"`))}, which steers the picks. Reword it.`
