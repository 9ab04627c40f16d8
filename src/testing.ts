export { testSandbox } from './vitest/contracts/sandbox.ts'
export { testScorer } from './vitest/contracts/scorer.ts'
