import { clip, inert } from '../terminal/text.ts'

const CAUSE_WIDTH = 200

/** An agent's or a provider's words, short enough for a note. */
export const quotedCause = (text: string) => clip(inert(text), CAUSE_WIDTH)
