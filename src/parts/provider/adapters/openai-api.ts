const reasoning = /(^|\/)(o\d|gpt-([5-9]|[1-9]\d(?!-turbo))|codex-)/
// These are absent from Chat Completions, or refuse tools there unless reasoning is off.
const responsesOnly = /^(gpt-(5\.([6-9]|\d\d)|[6-9])|codex-|(o\d|gpt-5).*-(pro|codex)\b)/

export function isReasoning(model: string): boolean {
  return reasoning.test(model)
}

/** Only Responses carries reasoning from one tool call to the next, but few other servers have it. */
export function usesResponses(model: string, official: boolean): boolean {
  return responsesOnly.test(model) || (official && isReasoning(model))
}
