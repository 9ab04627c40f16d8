import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { stopSandbox } from '../../fixtures/nemoclaw/sandbox.mjs'
import { findProgram } from '../../src/base/files/paths.ts'
import { folder, repository, writeFiles } from './folders.ts'
import { need } from './programs.ts'

/**
 * Installs the stand-in for NemoClaw in a new home folder. `settings` may have `version`, `v1`,
 * `bridged` ports, `warmsUp`, `onboardMs`, `failOnboarding`, `failDestroying`, and the paths of a `node` and a real `openclaw`.
 */
export function standIn(context, settings = {}) {
  const bwrap = findProgram('bwrap', process.env.PATH)
  if (!settings.version || settings.openclaw) need(context, 'bwrap', bwrap)
  const script = join(repository, 'fixtures/nemoclaw/nemoclaw.mjs')
  const home = folder({
    'bin/nemoclaw': `#!/bin/sh\nexec '${process.execPath}' '${script}' "$@"\n`,
  })
  const at = (...path) => join(home, 'stand-in', ...path)
  chmodSync(join(home, 'bin/nemoclaw'), 0o755)
  mkdirSync(at('sandboxes'), { recursive: true })

  function configure(more = {}) {
    const all = { bwrap, node: process.execPath, ...settings, ...more }
    const openclaw = all.openclaw && realpathSync(all.openclaw)
    writeFiles(at(), {
      'settings.json': JSON.stringify({ ...all, openclaw, node: realpathSync(all.node) }),
    })
  }
  const sandboxes = () => readdirSync(at('sandboxes'))
  const entries = () =>
    existsSync(at('calls.jsonl'))
      ? readFileSync(at('calls.jsonl'), 'utf8')
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line))
      : []
  async function stop(name) {
    const record = at('sandboxes', name, 'record.json')
    if (existsSync(record))
      await stopSandbox(at('sandboxes', name), JSON.parse(readFileSync(record)).pid)
  }
  configure()
  onTestFinished(() => Promise.all(sandboxes().map(stop)))

  return {
    home,
    env: { HOME: home, PATH: `${join(home, 'bin')}:${process.env.PATH}` },
    configure,
    sandboxes,
    /** The calls that have this word among their first two. */
    calls: (word) => entries().filter(({ args }) => args?.slice(0, 2).includes(word)),
    refusals: () => entries().flatMap(({ refused }) => refused ?? []),
  }
}
