import { basename } from 'node:path'

const NAMES_SHOWN = 8

/** Such as "2 provider_error, 1 interrupted". Empty where every count is 0. */
export function listCounts(counts: Record<string, number>): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0)
  return present.map(([name, count]) => `${count} ${name}`).join(', ')
}

/** Such as "a, b and c", cut short where there are many. */
export function listNames(names: string[], most = NAMES_SHOWN): string {
  const rest = names.length - most
  const shown = rest > 1 ? [...names.slice(0, most), `${rest} more`] : names
  return joined(shown, 'and')
}

/** Such as "a, b or c", with none left out. */
export const listChoices = (choices: string[]) => joined(choices, 'or')

function joined(words: string[], conjunction: string): string {
  return words.length > 1
    ? `${words.slice(0, -1).join(', ')} ${conjunction} ${words.at(-1)}`
    : words.join('')
}

/** A name of several words gets quotes. */
export const inSentence = (name: string) => (name.includes(' ') ? `"${name}"` : name)

/** A task's folder name, unless another of `all` has the same. */
export function taskLabel(task: string, all: Iterable<string>): string {
  const alike = [...all].filter((other) => basename(other) === basename(task))
  return alike.length > 1 ? task : basename(task)
}

/** A hidden test's name without its file, unless another of `all` would have the same. */
export function testLabel(test: string, all: string[]): string {
  const short = (name: string) => name.replace(/^hidden\/.*?(::| > )/, '')
  return all.filter((other) => short(other) === short(test)).length > 1 ? test : short(test)
}
