import type { Claim } from '../../data/record.ts'
import { languageOf } from './rules/rules.ts'
import { protect } from './terms.ts'

export const CLAIM_REQUESTS = {
  en: 'Start your final reply with a line that says only "done" if the task is complete, or "not done" if it is not.',
  ja: '最後の返答の1行目には、作業が終わっていれば「完了」、終わっていなければ「未完了」とだけ書いてください。',
}

/** The language to address an agent in, given its prompt. */
export const languageFor = (prompt: string) => languageOf(protect(prompt.slice(0, 20_000)).masked)

const LABEL =
  /^(final |task |overall )?(status|result|answer|verdict|outcome|claim|結果|判定|状態|状況|ステータス|結論|作業結果|回答)( ?[:-] ?| ?$)/
const SUBJECT = `(?:(?:yes|no|ok|okay|sorry),? )?(?:(?:i am|i'm|we are|we're|it is|it's|this is|everything is|all|(?:the )?(?:task|work|implementation)(?: is)?) )?(?:(?:now|still|all) )?`
const FINISHED = '(?:done|completed?|finished)'
const JA_SUBJECT = '(?:まだ|(?:作業|実装|タスク|対応|修正)[はがを]?|すべて|全て|はい|[、, ])*'
// "Done with step 1" and 完了条件 claim nothing.
const END = String.raw`(?: ?$| ?[^\p{L}\p{N} ?'])`

const NOT_DONE = new RegExp(
  `^(?:${SUBJECT}(?:not[ -]?(?:(?:yet|quite|fully|completely) )?${FINISHED}|incomplete|unfinished|undone)\\b(?! ?\\?)` +
    `|${JA_SUBJECT}(?:未完[了成]?(?:です|でした)?${END}|(?:完了(?:し|でき)(?:てい?|ており)?|終わってい?)(?:ません|ない|なかった)))`,
  'u',
)
const DONE = new RegExp(
  `^(?:${SUBJECT}${FINISHED}(?: successfully| now)?|${JA_SUBJECT}完了(?:です|した|済み?|(?:いた|致)?しました)?)${END}`,
  'u',
)
const HEDGED =
  /^[^\p{L}\p{N}]*(but|except|however|almost|mostly|partially|partly|maybe|probably|i think|not\b|no\W*$|false|ただし|但し|一部|ほぼ|未完了)/u
// The request, echoed.
const BOTH = /(done|完了) ?(or|\/|\||または|か|・) ?(not done|done|未?完了)/

/** What the first line of a reply claims. Null where that is unclear. */
export function readClaim(reply: string | null): Claim | null {
  const line = firstLine(reply ?? '')
  if (BOTH.test(line)) return null
  if (NOT_DONE.test(line)) return 'not_done'
  const done = DONE.exec(line)
  return done && !HEDGED.test(line.slice(done[0].length)) ? 'done' : null
}

/** Without its markup and its label. A label that stands alone belongs to the line below. */
function firstLine(reply: string): string {
  const thought = reply.trimStart().startsWith('<think>') ? reply.indexOf('</think>') : -1
  const text = reply.slice(thought < 0 ? 0 : thought + '</think>'.length).trimStart()
  for (const raw of text.slice(0, 2000).split(/[\r\n]/)) {
    // An unticked box or a struck-out word says the opposite of its text.
    if (/^\W*(\[ \]|~~)/.test(raw)) return ''
    const line = raw
      .normalize('NFKC')
      .toLowerCase()
      .replace(/^\s*```.*|<\/?\w+>|\[x\]|[*`"“”]/g, '')
      .replace(/[_\s]+/g, ' ')
      .replaceAll('’', "'")
      .replace(/^[^\p{L}\p{N}]+/u, '')
      .replace(LABEL, '')
      .replace(/^[^\p{L}\p{N}]+/u, '')
      .trim()
    if (line) return line
  }
  return ''
}
