// Says where `go test` runs for a project, and with which packages and flags.
import { type Argument, argumentWords, shellText } from '../argument-words.ts'
import { isInside } from '../folders.ts'
import type { Project } from '../test-runner.ts'
import { folderWith, type GoModule, testFolders } from './layout.ts'

const FLAG_WITHOUT_VALUE =
  /=|^--?(test\.)?([acnvx]|race|msan|asan|cover|work|short|failfast|benchmem|trimpath|json|fullpath|linkshared|modcacherw|buildvcs|artifacts)$/
const RUN_FLAG = /^--?(?:test\.)?run=(.*)/s

interface Arguments {
  /** Shell words, as are `flags` and `forBinary`. */
  packages: string
  flags: string
  /** `-args` and what follows it. */
  forBinary: string
  /** The value of `-run`. Empty where all tests run. */
  pattern: string
}

export interface Invocation extends Arguments {
  module: GoModule
  /** The folder that the command starts in. */
  folder: string
}

export const ALL_PACKAGES = './...'

/** One for the module that holds `cwd`, and one for each module with tests below it. */
export function invocationsOf(
  { reference, cwd, args }: Project,
  modules: GoModule[],
): Invocation[] {
  const given = splitArguments(argumentWords(args))
  const home = folderWith(reference, 'go.mod', cwd)
  const tested = modules.filter(
    (module) =>
      module.folder === home || (isInside(module.folder, cwd) && testFolders(module, cwd).length),
  )
  const [first] = tested
  if (given.packages && first) return [{ ...given, module: first, folder: cwd }]
  return tested.map((module) => ({
    ...given,
    module,
    folder: module.folder === home ? cwd : module.folder,
    packages: ALL_PACKAGES,
  }))
}

function splitArguments(all: Argument[]): Arguments {
  const end = all.findIndex(({ value }) => /^--?args$/.test(value))
  const words = end < 0 ? all : all.slice(0, end)
  const before = (at: number) => words[at - 1]?.value ?? ''
  const isValue = (at: number) => before(at).startsWith('-') && !FLAG_WITHOUT_VALUE.test(before(at))
  const isPackage = ({ value }: Argument, at: number) => !value.startsWith('-') && !isValue(at)
  const patterns = words.flatMap(
    ({ value }, at) => RUN_FLAG.exec(isValue(at) ? `${before(at)}=${value}` : value)?.[1] ?? [],
  )
  return {
    packages: shellText(words.filter(isPackage)),
    flags: shellText(words.filter((word, at) => !isPackage(word, at))),
    forBinary: shellText(all.slice(words.length)),
    pattern: patterns.at(-1) ?? '',
  }
}
