// Turns commit messages into the text of a spec.

const REFERENCE = String.raw`(?:[\w./-]*#\d+|gh-\d+|[A-Z]{2,}-\d+|https?://\S+)`
const CLOSING = String.raw`(?:(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|related(?: to)?|issues?|pr|for|ref\.)[:\s]*)`

/** Lines that are about the commit, and not about the change. */
const BOOKKEEPING = [
  /^([\w]+-)+(by|to|id|on|url|with|ref|from|trailer):\s/i,
  /^(cc|link|bug|ticket|jira|reviewers?|differential revision|changelog):\s/i,
  /^Merged? (pull request|branch|remote-tracking branch|tag|in|commit|[0-9a-f]{7,} into) /,
  /^(Auto|Rollup) merge of #\d+|^This change is \[<img src="https:\/\/reviewable/,
  /^See merge request |^\(cherry picked from |^# ?Conflicts:|^#\t|^Approved-by|^\W*Generated with /,
  /^[-*] +\[[ xX]\]|^[-=_*]{3,}$/,
  new RegExp(`^[-*\\s(]*(${CLOSING}*${REFERENCE}[\\s,.;)]*(and )?)+$`, 'i'),
]
const CHORE =
  /^[-*\s]*((chore|style|docs?|ci|tests?|build)(\([^)]*\))?:.*|(wip|lint|typos?|cleanup|nits?|fmt|gofmt|refactor|up|update|fix)|(fix(e[sd])?|add(ed|s)?|update[sd]?|run|apply|applied|address(ed)?|more) (\w+ ){0,2}(lint(ing|er)?|typos?|tests?|changelog|changes|authors|docs|formatting|review|feedback|comments|suggestions?|ci|coverage)( (cases?|entry|errors?|issues?|comments|from code review))?|update \S+\.\w+|fixup! .*|\[pre-commit.ci\].*)\.?$/i

const HEADING = /^(?:#{1,6} +(.+?)|\*\*(.+?)\*\*)[:?#\s]*$/
const FORM_SECTION =
  /checklist|types? of change|(been|how).* tested|test(ing| plan)|screenshots?|contributor|licen[cs]e|before submitting|related issues?/i
const FORM_HEADING =
  /^(description|summary|overview|motivation( and context)?|context|changes|what|why|details)\W*$/i

function withoutForms(lines: string[]): string[] {
  let dropping = false
  return lines.filter((line) => {
    const [, marked, bold] = HEADING.exec(line) ?? []
    const heading = marked ?? bold
    if (heading === undefined) return !dropping
    dropping = FORM_SECTION.test(heading)
    return !dropping && !FORM_HEADING.test(heading)
  })
}

function cleaned(message: string): string {
  const lines = message
    .replace(/\r\n?/g, '\n')
    .replace(/<!--[\s\S]*?(-->|$)/g, '')
    // biome-ignore lint/suspicious/noControlCharactersInRegex: A terminal would act on these.
    .replace(/\x1b\[[\d;]*\w|[^\P{Cc}\t\n]/gu, '')
    .replace(new RegExp(` *(\\(${CLOSING}*${REFERENCE}\\)|\\[(skip ci|ci skip)\\])`, 'gi'), '')
    .replace(new RegExp(`^(${CLOSING}+${REFERENCE}[, ]*)+[:-] +`, 'i'), '')
    .split('\n')
  const kept = withoutForms(lines).filter(
    (line) => !BOOKKEEPING.some((pattern) => pattern.test(line.trim())),
  )
  const [first, ...rest] = kept.join('\n').trim().split('\n')
  return [first, ...rest.filter((line) => !(/^[-*] /.test(line) && CHORE.test(line)))].join('\n')
}

/** The first message leads. Those of a merged branch follow, without their chores and repeats. */
export function describeChange(messages: string[]): string {
  const texts = messages.map(cleaned).filter(Boolean)
  const telling = texts.filter((text, index) => index === 0 || !CHORE.test(text))
  const seen = new Set<string>()
  const isNew = (paragraph: string) => {
    const words =
      paragraph
        .replace(/[^\p{L}\p{N}]+/gu, ' ')
        .trim()
        .toLowerCase() || paragraph
    return paragraph.includes('```') || (!seen.has(words) && Boolean(seen.add(words)))
  }
  return telling
    .flatMap((text) => text.split(/\n\s*\n/))
    .filter((paragraph) => paragraph.trim() && isNew(paragraph))
    .join('\n\n')
}
