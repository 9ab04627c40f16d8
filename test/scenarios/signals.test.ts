import { test } from 'vitest'
import { interruptOften } from '../support/signals.ts'

test('loses nothing, pays for nothing twice and leaves nothing, through 9 signals', () =>
  interruptOften(9, 1))
