/** How a program ended, with the last of what it said. */
export function exitOf(subject: string, code: number, stderr: string, lines = 1): string {
  const lastWords = stderr
    .trim()
    .split('\n')
    .slice(-lines)
    .join(' ')
    .slice(-300 * lines)
  return `${subject} exited with code ${code}${lastWords ? `: ${lastWords}` : '.'}`
}
