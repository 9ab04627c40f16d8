import type { FeatureListOptions, HarnessSetting } from '../../data/arm.ts'

/**
 * For an arm's `harness`: the agent gets a list of features that all start as failing, and must
 * test each before it marks it, keep a progress file and delete no test. Each trial is audited.
 */
export function featureList(options: FeatureListOptions = {}): HarnessSetting {
  return { ...options, kind: 'featureList' }
}
