import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import { createJiti } from 'jiti'
import { messageOf, SetupError } from '../errors.ts'
import { isFolder } from '../files/paths.ts'
import { hashModule } from './imports.ts'

/** A module of the user's, by its path from the project root. A `SetupError` from here is a clause. */
export async function findModule(root: string, path: string) {
  const given = resolve(root, path)
  if (!existsSync(given) || isFolder(given)) {
    throw new SetupError(`there is no such file. Give its path from the project root, ${root}.`)
  }
  const file = realpathSync(given)
  if (/^(fffe|feff)$/.test(readFileSync(file).toString('hex', 0, 2))) {
    throw new SetupError("the module is UTF-16, which Node can't load. Save it as UTF-8.")
  }
  return { file, hash: await hashModule(file) }
}

/** Its default export, loaded afresh in this process, so that watch mode sees an edit. */
export async function loadModule(root: string, path: string) {
  const { file, hash } = await findModule(root, path)
  const jiti = createJiti(file, { moduleCache: false, fsCache: false })
  try {
    // Not `import`, which would leave an ES module to Node, and so to its cache.
    const exported = jiti(file) as { default?: unknown }
    return { hash, value: exported?.default ?? exported }
  } catch (error) {
    throw new SetupError(`the module does not load. ${messageOf(error)}`)
  }
}
