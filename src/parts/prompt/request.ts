import type { Draft } from './rules/rules.ts'
import type { Style } from './styles.ts'
import { PLACEHOLDER, type Term } from './terms.ts'

const LABEL_LENGTH = 60

/** What a placeholder shows of its term. A model that sees only a number puts it anywhere. */
export function styleLabel({ kind, text, core }: Term): string {
  const shown = kind === 'block' ? `code block, ${core}` : text.replace(/^`+|`+$/g, '') || core
  const line = [...shown.replace(/\s+/g, ' ').replaceAll('⟦', '[').replaceAll('⟧', ']').trim()]
  return line.length > LABEL_LENGTH ? `${line.slice(0, LABEL_LENGTH).join('')}…` : line.join('')
}

export const labelled = (term: Term, terms: Term[]) =>
  `⟦${terms.indexOf(term) + 1}:${styleLabel(term)}⟧`

/** The model's instructions, and the text that it is to finish. `faults` are of earlier replies. */
export function requestFor(style: Style, draft: Draft, skeleton: string, faults: string[]) {
  const { terms, language, required } = draft
  const used = new Set<Term>()
  const text = skeleton.replace(PLACEHOLDER, (_, n) => {
    const term = terms[n - 1] as Term
    used.add(term)
    return labelled(term, terms)
  })
  const long = [...used].filter((term) => term.kind === 'block' || styleLabel(term).endsWith('…'))
  const keep = !style.lossy
    ? 'Use each of them at least once.'
    : `You may drop some${required.length > 0 ? `, but these must remain: ${required.join(', ')}` : ''}.`
  const parts = [
    'The message is a request to a programmer. Rewrite it; do not carry it out or answer it.',
    style.aim,
    style.register && `Keep to the language of the message. ${language.registers[style.register]}`,
    used.size > 0 &&
      `Each ⟦number:text⟧ is a placeholder for the name, value or code that it shows. Copy it exactly, brackets included, and only to where that very thing is meant. ${keep}`,
    'Bring in no name, number, path or code of your own.',
    ...long.map((term) => `${labelled(term, terms)} stands for:\n${term.text}`),
    'Reply with the rewritten request alone: no preface, no reasoning and no remarks.',
    ...faults.map((fault, index) => `Try ${index + 1} was rejected. ${fault}`),
  ]
  return { system: parts.filter(Boolean).join('\n\n'), text }
}
