import { messageOf } from '../../base/errors.ts'

export interface Finding {
  name: string
  /** `unknown`: it is there, but could not be tried. */
  status: 'usable' | 'unusable' | 'unknown'
  /** What was found, or the cause and the fix. */
  detail: string
}

/** `check` gives what it found, or rejects with the cause and the fix. */
export async function finding(name: string, check: () => Promise<string>): Promise<Finding> {
  try {
    return { name, status: 'usable', detail: await check() }
  } catch (error) {
    return { name, status: 'unusable', detail: messageOf(error) }
  }
}
