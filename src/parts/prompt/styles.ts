import type { CustomStyle, StyleName } from '../../data/arm.ts'
import { RULES, type Rules } from './rules/rules.ts'

export interface Style {
  name: string
  /** A lossy style may drop any term that the task doesn't require. */
  lossy: boolean
  rules: Rules
  register?: 'courteous' | 'curt'
  /** What the model is to make of the rules' draft. */
  aim: string
}

const TONE_ONLY =
  'Change the tone and nothing else. Keep every fact, condition and example, add none, and keep the headings, lists and their order.'

const STYLES: Record<StyleName, Omit<Style, 'name'>> = {
  polite: {
    lossy: false,
    rules: RULES.thorough,
    register: 'courteous',
    aim: 'Make it a thorough, considerate request. Spell out the background, the purpose, the exceptions, the tie-breaks and the behaviour on errors, and give each sentence an explicit subject and object. Keep every requirement, and add none that the text does not imply.',
  },
  blunt: {
    lossy: true,
    rules: RULES.gist,
    register: 'curt',
    aim: 'Make it a careless chat message from someone in a hurry: much shorter still, with no headings and no lists. Blur or drop boundary conditions, tie-breaks and error cases. Do not tidy it up, and say nothing that is false.',
  },
  'polite-tone': { lossy: false, rules: RULES.courteous, register: 'courteous', aim: TONE_ONLY },
  'blunt-tone': { lossy: false, rules: RULES.curt, register: 'curt', aim: TONE_ONLY },
  sloppy: {
    lossy: true,
    rules: RULES.runOn,
    register: 'curt',
    aim: 'Make it a messy message that was typed without a second look: run-on thoughts in no order, afterthoughts, vague references and a few typos, with no headings and no lists. Blur or drop details. Do not put it in order, and say nothing that is false.',
  },
}

export function styleOf(style: StyleName | CustomStyle): Style {
  if (typeof style === 'string') return { name: style, ...STYLES[style] }
  return { name: 'custom', lossy: style.lossy ?? false, rules: RULES.none, aim: style.instructions }
}
