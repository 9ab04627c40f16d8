// Reads the skills that an agent is given by path.

import { readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { SetupError } from '../../../base/errors.ts'
import { Intake } from '../../../base/files/intake.ts'
import { isFile, isFolder, isWithin, resolveUserPath } from '../../../base/files/paths.ts'
import { overlay, type Tree, treeOf } from '../../../base/files/tree.ts'
import { readText } from '../../../base/input/text.ts'
import { readPart } from '../../task/folder.ts'

const NAME = /^---\n(?:(?!---).*\n)*?name: *["']?(.*?)["']? *(?: #.*)?\n/
const PLAIN_NAME = /^\w[\w.-]*$/
// Its evals hold what the work is judged by.
const LEFT_OUT = ['evals', '.git']

export interface Skill {
  name: string
  /** The folder as the user would write it. */
  shown: string
  files: Tree
}

/** A `SetupError` from here continues "…, but ". */
export function readSkills(root: string, paths: string[]): Skill[] {
  const skills = paths
    .flatMap((path) => foldersAt(root, path.replace(/\/(SKILL\.md)?$/, '')))
    .map((shown) => readSkill(resolveUserPath(root, shown), shown))
  for (const skill of skills) {
    const first = skills.find(({ name }) => name === skill.name) as Skill
    if (first === skill) continue
    throw new SetupError(
      `${first.shown} and ${skill.shown} are both named ${skill.name}, and it would load only one. Give each an arm of its own.`,
    )
  }
  return skills
}

function foldersAt(root: string, shown: string): string[] {
  const folder = resolveUserPath(root, shown)
  if (!isFolder(folder)) {
    throw new SetupError(
      `the skill ${shown} is no folder. Give its path from the project root, ${root}.`,
    )
  }
  const isSkill = (path: string) => isFile(join(path, 'SKILL.md'))
  if (isSkill(folder) && isWithin(root, folder)) {
    throw new SetupError(
      `the skill ${shown} holds the whole project, hidden tests included. Move it into a folder of its own, or make the project in the folder above it.`,
    )
  }
  if (isSkill(folder)) return [shown]
  const inner = readdirSync(folder).filter((name) => isSkill(join(folder, name)))
  if (inner.length > 0) return inner.sort().map((name) => join(shown, name))
  throw new SetupError(`the skill ${shown} has no SKILL.md. Add one, spelt in capitals.`)
}

function readSkill(folder: string, shown: string): Skill {
  // Codex skips a skill that starts with a byte order mark.
  const text = readText(join(folder, 'SKILL.md'), `${shown}/SKILL.md`)
  const [, named = ''] = NAME.exec(text) ?? []
  const files = readPart(folder, shown, new Intake({ skip: LEFT_OUT })) as Tree
  // Two versions of a skill lie in folders whose names would tell the agent which one it has.
  const name = PLAIN_NAME.test(named) ? named : basename(folder)
  return { name, shown, files: overlay(files, treeOf({ 'SKILL.md': text })) }
}
