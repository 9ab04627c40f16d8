export type { TrialsOptions } from './engine/settings.ts'
export { trials } from './vitest/plugin/plugin.ts'
