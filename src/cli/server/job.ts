// The process that runs one item of a batch. It ends when the server does.

import { startVitest } from 'vitest/node'
import type { TrialsReporter } from '../../../reporters/export/file.ts'
import { messageOf } from '../../base/errors.ts'
import type { Progress } from '../../data/progress.ts'
import { RunResources } from '../../engine/run-resources.ts'
import { runTask } from '../../engine/run-task.ts'
import { problemsOf } from '../../vitest/plugin/project.ts'
import { OPT_IN } from '../../vitest/plugin/selection.ts'
import { locateConfig } from '../config.ts'
import { type ProjectOptions, projectSettings } from '../project.ts'
import type { RequestedItem } from './requests.ts'

export interface Job extends ProjectOptions {
  item: RequestedItem
  /** The absolute path of its experiment file, if it has one. */
  file?: string
}

export type JobMessage = { progress: Progress } | { problems: string[] }

const cancelled = new AbortController()
const tell = (progress: Progress) => process.send?.({ progress } satisfies JobMessage)

async function run({ item, file = '', config, project }: Job): Promise<string[]> {
  if ('task' in item) {
    const resources = new RunResources(tell)
    cancelled.signal.addEventListener('abort', () => resources.cancel())
    const settings = await projectSettings({ config, project })
    cancelled.signal.throwIfAborted()
    const { complete } = await runTask(item, settings, resources)
    return complete ? [] : ['Not every trial could be collected.']
  }
  process.env[OPT_IN] = '1'
  const reporter: TrialsReporter = {
    onTrialsProgress: tell,
    onInit(vitest) {
      cancelled.signal.throwIfAborted()
      cancelled.signal.addEventListener(
        'abort',
        () => void vitest.cancelCurrentRun('keyboard-input'),
      )
    },
    onTestRunStart: () => cancelled.signal.throwIfAborted(),
  }
  const { testNamePattern } = item
  const options = {
    ...locateConfig(config),
    project,
    testNamePattern,
    watch: false,
    reporters: [reporter],
  }
  const { state } = await startVitest('test', [file], options)
  const modules = state.getTestModules()
  const ran = modules.some(({ children }) => [...children.allTests('passed')].length > 0)
  const problems = [...modules.flatMap(problemsOf), ...state.getUnhandledErrors().map(messageOf)]
  return ran || problems.length > 0 ? [...new Set(problems)] : ['No arm was selected.']
}

// The sandboxes' keepers then end the agent, and the attempt reads "interrupted".
process.on('disconnect', () => process.exit(1))
process.on('message', async (message: Job | 'cancel') => {
  if (message === 'cancel') return cancelled.abort(new Error('The run was cancelled.'))
  const problems = await run(message).catch((error) => [messageOf(error)])
  process.send?.({ problems } satisfies JobMessage, () => process.exit(0))
})
