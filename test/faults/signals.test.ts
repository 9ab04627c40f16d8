import { test } from 'vitest'
import { THOROUGH } from '../support/programs.ts'
import { interruptOften } from '../support/signals.ts'

test.runIf(THOROUGH)(
  'loses nothing, pays for nothing twice and leaves nothing, through 27 signals',
  () => interruptOften(27, Number(process.env.FUZZ_SEED ?? 2)),
)
