import { execa } from 'execa'

/**
 * Runs one of the host's programs to its end, with only the variables that it is given. `cleanup`
 * would add signal handlers to Vitest's process.
 */
export const runProgram = execa({ extendEnv: false, cleanup: false })
