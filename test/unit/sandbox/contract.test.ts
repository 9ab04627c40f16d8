import { describe, expect, test } from 'vitest'
import { startModuleBackend } from '../../../src/parts/sandbox/module/backend.ts'
import { repository } from '../../support/folders.ts'
import { sandboxContract } from '../../support/sandbox-contract.ts'
import { open, provider } from '../../support/sandboxes.ts'

describe.for(['unshare', 'bwrap', 'sandbox-runtime', 'host'])('a sandbox on %s', (way) => {
  sandboxContract((context) => provider(context, way))

  test('runs the Node that runs Vitest', async (context) => {
    const sandbox = await open(provider(context, way))
    expect((await sandbox.exec({ run: 'node --version' })).stdout).toBe(`${process.version}\n`)
  })
})

describe('a sandbox made from a user’s module', () => {
  sandboxContract(async ({ signal }) => {
    const context = { root: repository, env: process.env, signal, onWork() {} }
    const backend = await startModuleBackend({ module: 'docs/examples/sandbox.ts' }, context)
    return backend.provide({ network: false })
  })
})
