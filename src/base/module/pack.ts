// Copies a script with all that it imports, so that it runs where the project can't be seen.

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, posix, relative } from 'node:path'
import { SetupError } from '../errors.ts'
import { readTree } from '../files/disk.ts'
import { Intake } from '../files/intake.ts'
import { isFile, isWithin } from '../files/paths.ts'
import { type Entry, fileEntry, movedInto, parentsOf, type Tree } from '../files/tree.ts'
import { ownFilesOf, PACKAGE, packagesImportedBy } from './imports.ts'

/** The user's files keep their paths from `root`, below `project/`. Its packages lie beside that. */
export async function packScript(
  root: string,
  script: string,
): Promise<{ entry: string; files: Tree }> {
  const tree = new Map<string, Entry>()
  const real = realpathSync(root)
  const places = new Map<string, string>()

  /** Lays a package out as pnpm does, so that each one finds the versions that it finds here. */
  function link(name: string, from: string, modules: string): void {
    const folder = findPackage(name, from)
    const path = `${modules}/${name}`
    if (!folder || tree.has(path) || isWithin(real, folder)) return
    const place = places.get(folder) ?? add(name, folder)
    if (place !== path)
      tree.set(path, { type: 'link', target: posix.relative(dirname(path), place) })
  }
  function add(name: string, folder: string): string {
    const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
    const modules = `packages/${places.size}/node_modules`
    places.set(folder, `${modules}/${name}`)
    const files = readTree(folder, { intake: new Intake({ skip: ['node_modules'] }) })
    for (const [path, entry] of movedInto(`${modules}/${name}`, files)) tree.set(path, entry)
    // Published packages often import one that they don't declare, since npm hoists it.
    link(name, folder, 'packages/node_modules')
    const { dependencies, optionalDependencies, peerDependencies } = manifest
    const needed = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })
    for (const other of needed.filter((one) => one !== name)) link(other, folder, modules)
    return `${modules}/${name}`
  }

  const entry = realpathSync(script)
  const [installed] = PACKAGE.exec(entry) ?? []
  if (installed) {
    const place = add(installed.replace(/.*\/node_modules\//, ''), installed)
    return { entry: place + entry.slice(installed.length), files: tree }
  }
  const base = isWithin(entry, real) ? real : packageRootOf(entry)
  for (const file of await ownFilesOf(entry)) {
    if (!isWithin(file, base)) {
      throw new SetupError(
        `${script} imports ${file}, which lies outside ${base}. Bundle it, or give the agent a mount that holds both.`,
      )
    }
    const path = `project/${relative(base, file)}`
    tree.set(path, fileEntry(readFileSync(file), (statSync(file).mode & 0o100) !== 0))
    for (const name of packagesImportedBy(file))
      link(name, dirname(file), `${dirname(path)}/node_modules`)
    // Of a package.json only this bears on the script, and the rest changes too often.
    for (const folder of parentsOf(path)) {
      const manifest = join(base, relative('project', folder), 'package.json')
      if (!isFile(manifest) || tree.has(`${folder}/package.json`)) continue
      const { type, imports } = JSON.parse(readFileSync(manifest, 'utf8'))
      tree.set(`${folder}/package.json`, fileEntry(JSON.stringify({ type, imports })))
    }
  }
  return { entry: `project/${relative(base, entry)}`, files: tree }
}

function packageRootOf(file: string): string {
  const above = parentsOf(file).findLast((folder) => isFile(`${folder}/package.json`))
  return above || dirname(file)
}

function findPackage(name: string, from: string): string | undefined {
  const folder = join(from, 'node_modules', name)
  if (existsSync(join(folder, 'package.json'))) return realpathSync(folder)
  return dirname(from) === from ? undefined : findPackage(name, dirname(from))
}
