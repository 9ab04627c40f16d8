/** How many digits of a grade's fingerprint cover the tests alone, and not our own version. */
export const TESTS_PART = 16

/** Whether two grade fingerprints are of the same tests, whichever version of ours ran them. */
export const sameTests = (a: string | null | undefined, b: string | null | undefined) =>
  a?.slice(0, TESTS_PART) === b?.slice(0, TESTS_PART)
