/** Makes any text one word of a POSIX shell line. */
export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`
}
