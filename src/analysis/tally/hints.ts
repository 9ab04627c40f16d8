// Words that would steer an agent to one kind.

export const FORBIDDEN = ['kind', 'category', 'serious', 'severe', '種類', '分類', '重い', '深刻']

/** Those of `words` that a text has, in any case, and with the usual English endings. */
export function wordsIn(text: string, words: string[]): string[] {
  return words.filter((word) => {
    const stem = word
      .replace(/(?<=\w{4})[ey]$/, '')
      .replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
      .replace(/[-_ ]/g, '[-_ ]')
    const edges = /^[ -~]+$/.test(word)
      ? ['(?<![a-z0-9])', '(e?s?|y|ies|ity|e?ly|ness)(?![a-z0-9])']
      : ['', '']
    return new RegExp(edges.join(stem), 'i').test(text)
  })
}
