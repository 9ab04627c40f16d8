export type { RunSummary } from '../src/summary/summary.ts'
export { formatSummary } from './terminal.ts'
