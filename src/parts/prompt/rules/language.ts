/** What the rules need to know of a language. Each function takes masked text. */
export interface Language {
  name: string
  /** Between two sentences of one line. */
  space: string
  /** One sentence in a courteous register, and in a curt one. Neither loses a fact. */
  courteous(sentence: string): string
  curt(sentence: string): string
  /** Marks a sentence on an exception, a boundary or a tie-break. */
  finePrint: RegExp
  /** Lines around a courteous text, and a closing request for care. */
  greeting: string
  thanks: string
  takeCare: string
  /** What a hurried writer puts between thoughts. */
  fillers: string[]
  /** Tells a model what the two registers are. */
  registers: Record<'courteous' | 'curt', string>
}
