import { fork } from 'node:child_process'
import { once } from 'node:events'
import { resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { packagePath } from '../../base/files/package.ts'
import type { Settings } from '../../engine/settings.ts'
import { findRun, readRun } from '../../store/read.ts'
import type { Store } from '../../store/tables.ts'
import type { ProjectOptions } from '../project.ts'
import type { BatchItem, Runner } from './batches.ts'
import type { Job, JobMessage } from './job.ts'

const POLL_MS = 1000
const PATIENCE_MS = 30_000

/** Runs each item in a process of its own, so that no experiment file can take the server down. */
export function runnerFor(
  settings: Settings,
  store: Store,
  { config, project, env }: ProjectOptions & { env: NodeJS.ProcessEnv },
): Runner {
  return async (item, signal, onProgress) => {
    // Another run may hold the store, such as the one that the last server left.
    while (!(await store.claim())) await setTimeout(POLL_MS, undefined, { signal })
    await store.release()
    const ended = await problemsIfEnded(item, store)
    if (ended) return ended
    signal.throwIfAborted()

    const { request } = item
    const asked = request.reuse ?? settings.reuse
    const budget = Math.min(request.budgetUsd ?? Infinity, settings.budgetUsd ?? Infinity)
    const child = fork(packagePath('dist/src/cli/server/job.js'), {
      env: {
        ...env,
        TRIALS_REUSE: item.run && asked === 'never' ? 'resume' : asked,
        TRIALS_BUDGET_USD: Number.isFinite(budget) ? String(budget) : '',
      },
      execArgv: [],
      // Out of reach of Ctrl-C, which would have it report a failure before the server has ended.
      detached: true,
      stdio: ['ignore', 2, 2, 'ipc'],
    })
    let problems = ['Its process ended unexpectedly. Finished trials are stored.']
    child.on('message', (message: JobMessage) => {
      if ('progress' in message) onProgress(message.progress)
      else problems = message.problems
    })
    const file = 'experiment' in request ? resolve(settings.root, request.experiment) : undefined
    child.send({ item: request, file, config, project } satisfies Job)
    function cancel(): void {
      child.send('cancel', () => {})
      void setTimeout(PATIENCE_MS, undefined, { ref: false }).then(() => child.kill('SIGKILL'))
    }
    signal.addEventListener('abort', cancel)
    await once(child, 'close').finally(() => signal.removeEventListener('abort', cancel))
    return problems
  }
}

/** The last server may have died between the end of a run and its note of that. */
async function problemsIfEnded({ run }: BatchItem, { db }: Store): Promise<string[] | undefined> {
  const id = run && (await findRun(db, run).catch(() => null))
  const stored = id ? await readRun(db, id) : undefined
  if (!stored?.complete) return undefined
  const gates = stored.experiments.flatMap((experiment) => experiment.gates)
  return gates.flatMap(({ status, advisory, name, message }) =>
    status === 'failed' && !advisory ? (message ?? name) : [],
  )
}
