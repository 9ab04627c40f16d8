// Finds pytest's settings in a repository, and keeps the author's in files that hold more.
import { posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { stringify } from 'smol-toml'
import { type Tree, textAt } from '../../../../base/files/tree.ts'
import type { FileMerge, Ownership } from '../../restore.ts'
import { inFolder } from '../folders.ts'
import { parseToml, stringsIn, type TomlTable, tableAt } from '../toml.ts'
import { iniSections, iniValues } from './ini.ts'

const OWN_FILES = ['pytest.toml', '.pytest.toml', 'pytest.ini', '.pytest.ini']
/** The files that can hold settings, in the order in which pytest tries them. */
const SETTINGS_FILES = [...OWN_FILES, 'pyproject.toml', 'tox.ini', 'setup.cfg']

export interface PytestSettings {
  path: string
  text: string
  values: TomlTable
}

/** The settings that pytest takes from the first of `folders` that has any. */
export function findSettings(tree: Tree, folders: string[]): PytestSettings | undefined {
  return folders
    .flatMap((folder) => SETTINGS_FILES.map((name) => settingsAt(tree, inFolder(folder, name))))
    .find(Boolean)
}

export function settingsAt(tree: Tree, path: string): PytestSettings | undefined {
  const text = textAt(tree, path)
  if (text === undefined) return undefined
  const values = valuesIn(path, text) ?? (OWN_FILES.includes(posix.basename(path)) && {})
  return values ? { path, text, values } : undefined
}

function valuesIn(path: string, text: string): TomlTable | undefined {
  if (!path.endsWith('.toml')) {
    return iniValues(text, path.endsWith('.cfg') ? 'tool:pytest' : 'pytest')
  }
  const document = parseToml(text)
  if (posix.basename(path) !== 'pyproject.toml' && document?.pytest) {
    return tableAt(document, 'pytest')
  }
  return tableAt(document, 'tool', 'pytest', 'ini_options') ?? tableAt(document, 'tool', 'pytest')
}

/** A setting that is a list, whether it is written as one or as words. */
export function listSetting(settings: PytestSettings | undefined, key: string): string[] {
  const value = settings?.values[key]
  return typeof value === 'string' ? optionWords(value) : stringsIn(value)
}

export const optionWords = (text: string) =>
  (text.match(/(?:[^\s"']+|"[^"]*"|'[^']*')+/g) ?? []).map((word) => word.replace(/["']/g, ''))

/** A setting that lists paths, each from the repository's root. */
export function pathsSetting(settings: PytestSettings | undefined, key: string): string[] {
  const folder = posix.dirname(settings?.path ?? '')
  return listSetting(settings, key).map((path) => inFolder(folder, path).replace(/^\.\/?$|\/$/, ''))
}

/** Gives undefined for a file that pytest takes no settings from. */
export function ownerOfSettings(path: string): Ownership | undefined {
  const name = posix.basename(path)
  if (OWN_FILES.includes(name)) return 'author'
  if (name === 'pyproject.toml') return mergePyproject
  return SETTINGS_FILES.includes(name) ? mergeIni : undefined
}

/** Plugins have sections such as `pytest_env`. */
const isPytests = (name: string) => /^(tool:)?pytest($|[-_:])/.test(name)

const mergeIni: FileMerge = (authors, agents) => {
  const textOf = (text: string | undefined, pytests: boolean) =>
    iniSections(text ?? '')
      .filter(({ name }) => isPytests(name) === pytests)
      .map((section) => section.text)
      .join('')
  const settings = textOf(authors, true)
  if (settings.trim() === textOf(agents, true).trim()) return agents
  return `${textOf(agents, false)}\n${settings.replace(/^\ufeff/, '')}`
}

const mergePyproject: FileMerge = (authors, agents) => {
  const [theirs, own] = [parseToml(authors), parseToml(agents)]
  // A template that is no TOML can't be what pytest reads.
  if (!theirs) return agents
  // pytest refuses a broken file. The first line makes sure that no laxer parser reads it.
  if (!own) return /pytest|\\/.test(agents ?? '') ? `This file is not TOML.\n${agents}` : agents
  const tools = (document: TomlTable, pytests: boolean) =>
    Object.entries(tableAt(document, 'tool') ?? {}).filter(([key]) => isPytests(key) === pytests)
  if (isDeepStrictEqual(tools(theirs, true), tools(own, true))) return agents
  const tool = Object.fromEntries([...tools(own, false), ...tools(theirs, true)])
  return stringify({ ...own, tool }, { numbersAsFloat: true })
}
