import { inert } from '../../reporters/terminal/text.ts'
import { SetupError } from '../base/errors.ts'
import { explainMissing } from '../base/optional.ts'
import { duration } from '../base/units.ts'
import { RunResources } from '../engine/run-resources.ts'
import { shownLocation } from '../store/location.ts'
import { type ProjectOptions, projectSettings, setVariables, type VitestFlags } from './project.ts'

export async function worker(
  options: ProjectOptions & VitestFlags & { json?: boolean },
): Promise<void> {
  setVariables(options)
  const settings = await projectSettings(options)
  const { queue } = settings
  if (!queue) {
    throw new SetupError(
      'A worker needs a queue. Give it --queue, or set TRIALS_QUEUE, to the name that the runs use.',
    )
  }
  const { work } = await import('../engine/queue/worker.ts').catch(
    explainMissing('A worker needs a queue, but ', 'bullmq', 'pg'),
  )
  const say = (event: string, text: string, data: object = {}) =>
    console.log(options.json ? JSON.stringify({ event, text, ...data }) : inert(text))
  const resources = new RunResources(
    (progress) => progress.type === 'preparing' && say('preparing', progress.doing),
  )
  const stop = new AbortController()
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => {
      if (stop.signal.aborted) return resources.cancel()
      say('stopping', 'Finishing the trials under way. Signal again to cancel them.')
      stop.abort()
    })
  }
  const leave = resources.enter()
  await work({ ...settings, queue }, resources, stop.signal, {
    onReady: (name) =>
      say(
        'ready',
        `Worker ${name} is ready on the queue "${queue}" of ${shownLocation(settings.location)}.`,
      ),
    onError: (message) => say('error', message),
    onResult({ arm, work: order }, result) {
      const { failure, ending } = result
      const how = failure
        ? `${failure.termination}: ${failure.message}`
        : ending
          ? `${ending.termination}, ${duration(ending.agentMs)}`
          : 'graded'
      say('attempt', `${arm.experiment} · ${arm.name} #${order?.trial.number}: ${how}`, result)
    },
  }).finally(leave)
}
