import type { Exit, SandboxProvider } from './sandbox.ts'

/** Runs one shell line in a new, empty sandbox. */
export async function probe(
  sandboxes: SandboxProvider,
  run: string,
  signal?: AbortSignal,
): Promise<Exit> {
  const sandbox = await sandboxes.create({ workspace: new Map() })
  return sandbox.exec({ run }, signal).finally(() => sandbox.close())
}
