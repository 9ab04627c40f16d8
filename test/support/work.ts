// Shorthands for tests that grade an agent's work on a task that they share.
import { posix } from 'node:path'
import { quote } from '../../src/base/shell.ts'

/** Makes a value for the first test that asks, and gives the others the same. */
export function once(make) {
  let made: unknown
  return (context) => (made ??= make(context))
}

/** A shell line that writes these files. */
export const writing = (files) =>
  Object.entries(files)
    .map(
      ([path, text]) =>
        `mkdir -p ${quote(posix.dirname(path))}; printf %s ${quote(text)} > ${quote(path)}`,
    )
    .join('\n')

/** A grade's statuses by test name. */
export const outcomes = ({ results }) =>
  Object.fromEntries(results.map(({ name, status }) => [name, status]))

/** The same, for the tests that did not pass. */
export const unpassed = ({ results }) =>
  outcomes({ results: results.filter(({ status }) => status !== 'passed') })
