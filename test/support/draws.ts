// Suites whose trials take a few milliseconds, and whose outcomes a test decides.

const TASKS = ['t0', 't1', 't2', 't3', 't4', 't5']

/** They have no hidden tests, so comparisons on them are on `completed`. */
export const suiteFiles = () =>
  Object.fromEntries(TASKS.map((task) => [`suite/${task}/spec.md`, `${task}\n`]))

/** A shell line that completes where `task.number` fits the pattern, such as `t[01].*`. */
export const completing = (pattern) =>
  `read task; case $task.$TRIAL_NUMBER in ${pattern}) ;; *) exit 1;; esac`

export const suiteArm = (pattern, more = {}) => ({
  task: 'suite/*',
  agent: { kind: 'command', run: completing(pattern) },
  n: undefined,
  ...more,
})

/** All that a comparison's result rests on, apart from the trials' ids and times. */
export const drawsOf = ({ comparisons, arms }) => ({
  standings: comparisons.map(({ drawn }) => drawn),
  trials: Object.values(arms).map(({ trials }) =>
    trials.map(({ task, number, weight, termination }) => [task, number, weight, termination]),
  ),
})
