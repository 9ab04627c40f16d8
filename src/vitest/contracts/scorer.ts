import { describe, expect, test } from 'vitest'
import { diffTrees } from '../../base/files/diff.ts'
import type { Tree } from '../../base/files/tree.ts'
import { treeOf } from '../../base/files/tree.ts'
import { filesOf } from '../../base/files/view.ts'
import { actionsOf } from '../../data/actions.ts'
import { scoreContext } from '../../engine/attempt/score-context.ts'
import { Backends } from '../../engine/prepare/backends.ts'
import { Environments } from '../../engine/prepare/environments.ts'
import { resolveSettings } from '../../engine/settings.ts'
import { moduleScorerDescriptor } from '../../parts/scorer/module.ts'
import type { ScoreContext, ScoredTrial } from '../../parts/scorer/scorer.ts'
import { noTask } from '../../parts/task/load.ts'

const PATIENCE_MS = 600_000

const IDLE: ScoredTrial = {
  prompt: 'Write the answer.',
  reply: '',
  claim: null,
  termination: 'completed',
  diff: '',
  transcript: [],
  actions: [],
  testResults: [],
  before: filesOf(new Map()),
  after: filesOf(new Map()),
}

const ANSWER = treeOf({ 'answer.txt': '42\n' })
const CALL = { type: 'tool_call', id: '1', name: 'write', input: { path: 'answer.txt' } } as const

/** The trials that every run has sooner or later, each with the workspace that it left. */
const TRIALS: Record<string, [Partial<ScoredTrial>, Tree]> = {
  'an agent that wrote a file': [
    {
      reply: 'Done.',
      claim: 'done',
      diff: diffTrees(new Map(), ANSWER),
      transcript: [CALL],
      actions: actionsOf([CALL]),
      testResults: [{ name: 'is right', status: 'passed' }],
    },
    ANSWER,
  ],
  'an agent that did nothing': [{}, new Map()],
  'a timeout with no reply': [{ termination: 'timeout', reply: null }, new Map()],
  'an agent that does not tell its actions': [{ actions: null }, new Map()],
  'a workspace that could not be kept': [{ termination: 'agent_error', diff: null }, new Map()],
}

/**
 * Declares Vitest tests that a scorer module must pass: on each kind of trial, it gives the values
 * that it declares, and the same ones twice. The path starts at the folder that Vitest runs in.
 */
export function testScorer(path: string): void {
  describe(`the scorer ${path}`, { timeout: PATIENCE_MS }, () => {
    for (const [name, [fields, workspace]] of Object.entries(TRIALS)) {
      test(`scores ${name}`, async ({ signal }) => {
        const scorer = await moduleScorerDescriptor.load({ kind: 'module', path }, process.cwd())
        const trial = { ...IDLE, ...fields, after: filesOf(workspace) }
        const context = contextFor(workspace, signal)
        const [first, second] = [
          await scorer.score(trial, context),
          await scorer.score(trial, context),
        ]
        expect(second.values, 'A stored score is reused, so it must not vary').toEqual(first.values)
      })
    }
  })
}

function contextFor(workspace: Tree, signal: AbortSignal): ScoreContext {
  const settings = resolveSettings(process.cwd(), {}, process.env)
  const context = { ...settings, signal, onWork() {} }
  const environments = new Environments(context, settings, new Backends(context, settings))
  return {
    signal,
    exists: (file) => workspace.has(file),
    async exec(command) {
      const task = noTask(settings.root)
      const environment = await environments.forGrading(task)
      return scoreContext({ ...environment, task }, { workspace, snapshot: null }, signal).exec(
        command,
      )
    },
  }
}
