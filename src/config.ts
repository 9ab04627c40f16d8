export type { TrialsOptions } from './engine/settings.ts'
export { trials } from './plugin/plugin.ts'
