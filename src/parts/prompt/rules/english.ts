import type { Language } from './language.ts'

const VERBS =
  'add|allow|avoid|build|call|change|check|compute|convert|create|delete|do not|ensure|export|find|fix|follow|format|give|go|handle|ignore|implement|keep|leave|make|move|parse|pick|print|put|raise|read|reject|remove|replace|return|run|send|set|skip|sort|take|throw|treat|update|use|write'
const IMPERATIVE = new RegExp(`^(?:${VERBS})\\b(?=\\s)`, 'i')
const COURTESY =
  /\b(?:(?:could|would|can) you(?: please| kindly)?|please|kindly|I would like you to)\b,? ?|, please\b/gi
// An "a" before a verb or a preposition is a name, and so is a capital one within a sentence.
const ARTICLE =
  /(?:^(?:The|An?)|(?<=\s)(?:the|an?)) (?!(?:is|has|must|equals|and|or|to|by|with|from|in|then|plus|minus|times)\b)(?=[\w⟦])/g
const PLEASANTRY = /^(hello|hi|thanks|thank you)\b[a-z ]{0,25}[.!,]?$/i
const IRREGULAR: Record<string, string> = { ca: 'cannot', wo: 'will not', sha: 'shall not' }

const upperFirst = (text: string) => text.replace(/^[a-z]/, (first) => first.toUpperCase())

export const english: Language = {
  name: 'English',
  space: ' ',
  courteous(sentence) {
    const full = sentence.replace(/\b([a-z]+)n['’]t\b/gi, (_, verb: string) => {
      const long = IRREGULAR[verb.toLowerCase()] ?? `${verb} not`
      return /^[A-Z]/.test(verb) ? upperFirst(long) : long
    })
    return full.replace(IMPERATIVE, (verb) => `Please ${verb.toLowerCase()}`)
  },
  curt(sentence) {
    if (PLEASANTRY.test(sentence)) return ''
    const asked = /^(could|would|can) you\b/i.test(sentence)
    const bare = (asked ? sentence.replace(/\?$/, '.') : sentence)
      .replace(COURTESY, '')
      .replace(ARTICLE, '')
      .replace(/\b(do|does|is|are|must|should) not\b/gi, "$1n't")
    return /^[A-Z]/.test(sentence) ? upperFirst(bare) : bare
  },
  finePrint:
    /\b(if|unless|except|even|when(ever)?|however|otherwise|whether|same|ties?|at (least|most)|exactly|only|never|empty|negative|missing|includes|may|don['’]t|doesn['’]t|not)\b/i,
  greeting: 'Hello, and thank you for taking this on.',
  thanks: 'Thank you very much for your help.',
  takeCare:
    'Other code will rely on each point above, so please give the exceptions, the tie-breaks and the errors as much care as the usual case.',
  fillers: [' and ', ', ', ' also ', '... ', ' oh and ', '\n'],
  registers: {
    courteous: 'Use complete, courteous sentences.',
    curt: 'Use curt commands and fragments, with no courtesy.',
  },
}
