// Reads a solution or hidden tests that are given as a patch.
import { readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { SetupError } from '../../base/errors.ts'
import { readTree, writeTree } from '../../base/files/disk.ts'
import { changesBetween, filterTree, type Tree } from '../../base/files/tree.ts'
import { Git, GitError } from '../../base/git.ts'
import { readText } from '../../base/input/text.ts'
import { inScratchFolder, removeFolder } from '../sandbox/scratch.ts'
import type { CheckoutContext } from './remote.ts'
import { isInGitFolder } from './repository.ts'

// What an editor or PowerShell leaves: a byte order mark, or a first line that ends in CRLF.
const RESAVED = /^(\xEF\xBB\xBF|\xFF\xFE|\xFE\xFF|[^\n]*\r\n)/

/** What a patch changes in the starter, deletions and renames included. */
export async function readPatch(
  path: string,
  shown: string,
  starter: Tree,
  { env, signal }: CheckoutContext,
): Promise<Tree> {
  const bytes = readFileSync(path)
  // Otherwise its bytes are kept, since it may change a file that has CRLF or another encoding.
  const patch = RESAVED.test(bytes.toString('latin1')) ? Buffer.from(readText(path, shown)) : bytes
  const before = filterTree(starter, (name) => !isInGitFolder(name))
  return inScratchFolder(async (folder) => {
    writeTree(folder, before)
    const alone = { GIT_CEILING_DIRECTORIES: dirname(folder), GIT_CONFIG_NOSYSTEM: '1' }
    const git = new Git(folder, { PATH: env.PATH ?? process.env.PATH, ...alone }, signal)
    const ended = patch.at(-1) === 10 ? patch : Buffer.concat([patch, Buffer.from('\n')])
    await git.run(['apply', '--whitespace=nowarn'], ended).catch((error) => {
      if (!(error instanceof GitError)) throw error
      throw new SetupError(
        `${shown} does not apply to the starter. Make it again from the workspace's root, with: git diff --binary\n${error.message}`,
      )
    })
    const after = readTree(folder)
    await removeFolder(folder)
    return changesBetween(before, after)
  })
}
