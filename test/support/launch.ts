// What an agent CLI is opened and run with, where a test does that without the engine.

import { readExtensions } from '../../src/parts/agent/extensions/extensions.ts'
import { Loading } from '../../src/parts/agent/extensions/loading.ts'

export const nothingToLoad = async (cli, sandbox) =>
  Loading.begin(await readExtensions(cli.places, {}, '.', []), { sandbox }, {})

export const ONE_MESSAGE = {
  prompt: 'Go.',
  turns: [],
  limits: { timeMs: 9000 },
  signal: new AbortController().signal,
  record() {},
  report() {},
}
