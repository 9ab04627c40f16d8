// Carries what a task takes from a repository inside the task's folder, for a worker to read.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { movedInto, type Tree, treeOf } from '../../base/files/tree.ts'
import type { Checkout } from './checkout.ts'
import { readPart } from './folder.ts'

export const FETCHED = '.fetched'

/** Files to add to a copy of the task's folder. */
export function packCheckout({ starter, fixed, forSetup, gaps }: Checkout): Tree {
  const parts = [
    treeOf({ 'gaps.json': JSON.stringify(gaps) }),
    movedInto('starter', starter),
    movedInto('fixed', fixed ?? new Map()),
    movedInto('setup', forSetup ?? new Map()),
  ]
  return movedInto(FETCHED, new Map(parts.flatMap((part) => [...part])))
}

/** Gives undefined unless the folder is a worker's copy that holds a checkout. */
export function unpackCheckout(taskFolder: string, name: string): Checkout | undefined {
  const at = (part: string) => join(taskFolder, FETCHED, part)
  if (!existsSync(at('gaps.json'))) return undefined
  return {
    starter: readPart(at('starter'), name) ?? new Map(),
    fixed: readPart(at('fixed'), name),
    forSetup: readPart(at('setup'), name),
    gaps: JSON.parse(readFileSync(at('gaps.json'), 'utf8')),
  }
}
