export { fileReporter } from './export/file.ts'
export type { ExportedRun } from './export/json.ts'
export { formatMarkdown } from './export/markdown.ts'
export { formatSummary } from './terminal/summary.ts'
