import { tmpdir } from 'node:os'
import { messageOf, SetupError } from '../../../base/errors.ts'
import { findProgram } from '../../../base/files/paths.ts'
import { fileEntry } from '../../../base/files/tree.ts'
import type { Runtimes } from '../runtimes.ts'
import type { SandboxProvider } from '../sandbox.ts'
import { namespaceAdvice } from './advice.ts'
import { bubblewrap } from './bubblewrap.ts'
import { withOverlays } from './overlays.ts'
import { localProvider, utilLinux } from './provider.ts'
import type { LocalOptions } from './system.ts'
import { unshare } from './unshare.ts'

/**
 * On Linux, namespaces, made by bubblewrap where it is present and works, else by unshare. On
 * macOS, sandbox-runtime.
 */
export async function startLocal(options: LocalOptions): Promise<SandboxProvider> {
  if (process.platform === 'darwin' || options.throughRuntime) return startThroughRuntime(options)
  if (process.platform !== 'linux') {
    throw new SetupError(
      `The local sandbox needs Linux or macOS, and this is ${process.platform}. Run Vitest in WSL 2.`,
    )
  }
  const bwrap = findProgram('bwrap', options.searchPath)
  const ways = [
    ...(bwrap ? [bubblewrap(bwrap, utilLinux('setpriv'))] : []),
    unshare(findProgram('unshare', options.searchPath) ?? utilLinux('unshare')),
  ]
  const failures: string[] = []
  for (const way of ways) {
    const provider = localProvider(way, options)
    try {
      await checkPrograms(provider, options.runtimes)
      // Only unshare can spare an overlay the wait for the disk, so it is tried first.
      const mounting = ways.toReversed().map((way) => localProvider(way, options, true))
      return withOverlays(provider, mounting)
    } catch (error) {
      if (error instanceof SetupError) throw error
      failures.push(`  ${way.name} says: ${messageOf(error)}`)
    }
  }
  const lines = ["The local sandbox can't start.", ...failures, namespaceAdvice()]
  throw new SetupError(lines.join('\n'))
}

async function startThroughRuntime(options: LocalOptions): Promise<SandboxProvider> {
  const { checkHidden, runtimeProvider } = await import('./runtime.ts')
  const provider = runtimeProvider(options)
  try {
    await checkPrograms(provider, options.runtimes)
    await checkHidden(provider, options)
    return provider
  } catch (error) {
    if (error instanceof SetupError) throw error
    throw new SetupError(
      `The local sandbox can't start. It doesn't run inside another sandbox, such as a coding agent's, and on Linux it needs bwrap.\n  sandbox-runtime says: ${messageOf(error)}`,
    )
  }
}

/** Starts a sandbox, and sees that what agents and graders need really runs in it. */
async function checkPrograms(provider: SandboxProvider, { node, python }: Runtimes): Promise<void> {
  const elsewhere = 'Use one from your system, nvm, pyenv, uv or conda.'
  const checks = [
    {
      run: './probe',
      problem: `Programs in ${tmpdir()} can't be run. Set TMPDIR to a folder that is not mounted noexec.`,
    },
    { run: 'node --version', problem: `${node} does not run in the local sandbox. ${elsewhere}` },
    {
      run: python ? 'python3 -Sc ""' : ':',
      problem: `${python?.executable} does not run in the local sandbox. ${elsewhere}`,
    },
  ]
  const workspace = new Map([['probe', fileEntry('#!/bin/sh\n', true)]])
  const sandbox = await provider.create({ workspace })
  try {
    const run = checks.map((check, index) => `${check.run} || exit ${index + 1}`).join('\n')
    const { code, stderr } = await sandbox.exec({ run })
    if (code !== 0)
      throw new SetupError(`${(checks[code - 1] ?? checks[0])?.problem}\n${stderr.trim()}`)
  } finally {
    await sandbox.close()
  }
}
