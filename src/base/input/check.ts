import { inspect, isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { SetupError } from '../errors.ts'
import { suggest } from './suggest.ts'

type Path = PropertyKey[]

/** An object with only these keys. `hints` explains keys that people try but that are not ours. */
export function strict<Shape extends z.ZodRawShape>(
  shape: Shape,
  hints: Record<string, string> = {},
) {
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code !== 'unrecognized_keys') return undefined
      const key = issue.keys[0] ?? ''
      return Object.hasOwn(hints, key) ? hints[key] : suggest(key, Object.keys(shape))
    },
  })
}

/**
 * Parses `input`, or throws one `SetupError` for its most telling fault.
 * `where` starts the message, and `noun` is what the user calls a key.
 */
export function check<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  where: (path: Path) => string,
  noun: 'option' | 'key' = 'option',
): z.output<Schema> {
  const result = schema.safeParse(input, { reportInput: true, error: expectation })
  if (result.success) return result.data
  const issues = result.error.issues.flatMap(unfold)
  // A mistyped key also makes the right one look missing.
  const issue = (issues.find(({ code }) => code === 'unrecognized_keys') ??
    issues[0]) as z.core.$ZodIssue
  if (issue.code === 'unrecognized_keys') {
    const path = [...issue.path, issue.keys[0] ?? '']
    throw new SetupError(`${where(path)}: unknown ${noun} "${name(path)}". ${issue.message}`)
  }
  throw new SetupError(`${where(issue.path)}: ${faultOf(issue)}. ${issue.message}`)
}

function faultOf(issue: z.core.$ZodIssue): string {
  // Users don't write `kind`: our own functions put it there.
  const path =
    issue.code === 'invalid_key' || issue.path.at(-1) === 'kind'
      ? issue.path.slice(0, -1)
      : issue.path
  const subject = path.length > 0 ? `"${name(path)}"` : 'it'
  if (issue.input === undefined) return `${subject} is missing`
  if (isDeepStrictEqual(issue.input, A_FUNCTION)) return `${subject} is a function`
  const given = inspect(issue.input, { depth: 0, maxStringLength: 60, breakLength: Infinity })
  return `${subject} ${issue.code === 'invalid_key' ? 'has the key' : 'is'} ${given}`
}

/** A union's fault is that of the one branch which has the input's type, if there is one. */
function unfold(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union') return [issue]
  const fitting = issue.errors.filter((branch) =>
    branch.every(({ path, code }) => path.length > 0 || code === 'unrecognized_keys'),
  )
  if (fitting.length !== 1) return [issue]
  return fitting
    .flat()
    .flatMap((inner) => unfold({ ...inner, path: [...issue.path, ...inner.path] }))
}

function name(path: Path): string {
  return path.map(String).join('.')
}

const TYPES: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object of names and values',
  record: 'an object of names and values',
}

function expectation(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return `It must be ${TYPES[issue.expected] ?? issue.expected}.`
    case 'invalid_value':
      return suggest(String(issue.input), issue.values.map(String))
    case 'too_small':
      if (issue.origin === 'string' || issue.origin === 'array') return 'It must not be empty.'
      return `It must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}.`
    case 'too_big':
      return `It must be at most ${issue.maximum}.`
    default:
      return undefined
  }
}

/** Stands for a function in an arm's options, which cross from the worker as plain data. */
export const A_FUNCTION = { kind: 'function' } as const
