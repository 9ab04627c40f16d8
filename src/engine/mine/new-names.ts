// The files and names that a commit adds and its tests use. No agent could guess them.

import { posix } from 'node:path'
import type { Additions } from './additions.ts'
import { codeOfLines, isComment } from './additions.ts'

const WORD = /[A-Za-z_$][\w$]*/g
const STRING = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g

/** Each gives the name that a line declares. */
const DECLARATIONS = [
  /^\s*(?:export\s+)?(?:default\s+)?(?:pub(?:\([^)]*\))?\s+)?(?:(?:async|const|unsafe|abstract|public|final|static)\s+)*(?:function\*?|def|fn|class|struct|enum|trait|interface|type|mod|record|macro_rules!)\s+([\w$]+)/,
  /^func\s+(?:\([^)]*\)\s*)?(\w+)/,
  /^(?:export\s+|\s*pub\s+)?(?:const|let|var|static)\s+([\w$]+)/,
  /^\s*(?:public|protected)\s[^=(]*?(\w+)\s*[(=;]/,
  /^\s*(?:(?:module\.)?exports|[\w.]*proto(?:type)?)\.([\w$]+)\s*=/,
  /^\s+(?:(?:static|async|get|set)\s+)*(?!(?:if|for|while|switch|catch|function)\b)([\w$]+)\s*\([^()]*\)(?::[^{]*)?\s*\{$/,
  /^([A-Za-z_]\w*)(?::[^=]+)?\s=\s/,
]

const BUILT_IN = new Set(
  [String, Array, Object, Number, Promise, Map, Set, RegExp, Date, Error, Function]
    .flatMap((type): object[] => [type, type.prototype])
    .concat(Math, JSON)
    .flatMap(Object.getOwnPropertyNames),
)

export interface NewName {
  path: string
  /** Absent where only the file is named. */
  name?: string
  /** The declaration without its body, where the line shows all of it. */
  signature?: string
}

export const declaredBy = (line: string) =>
  DECLARATIONS.map((pattern) => pattern.exec(line)?.[1]).find(Boolean)

/** Cuts at the bracket that ends the parameters, and keeps a return type. */
function signatureOf(line: string): string | undefined {
  const [whole] =
    /^(?:[^(){}=]*\((?:[^()]|\([^()]*\))*\))+(?:\s*->[^:{]+|(?<!def .*):[^{=]+|[^:{=]*)/.exec(
      line.trim(),
    ) ?? []
  return whole?.replace(/^export\s+/, '').trim()
}

export function newNamesOf(
  { source, tests, before }: Additions,
  starterText: (path: string) => string,
): NewName[] {
  const testCode = codeOfLines(tests)
  const bare = testCode.replace(STRING, '""')
  const used = new Set(bare.match(WORD))
  const known = new Set(before.match(WORD))
  // An option or a field has no declaration to be found by.
  const members = new Set(bare.match(/(?<=\.|::)[A-Za-z_]\w+|[A-Za-z_]\w+(?=:\s|=[^=>])/g))
  const named = new Set<string>()

  return source.flatMap(({ path, isNew, lines }) => {
    const code = lines.filter((line) => !isComment(line))
    const had = new Set(starterText(path).split('\n').map(declaredBy))
    const declared = code.flatMap((line) => {
      const name = declaredBy(line)
      if (!name || had.has(name) || !used.has(name) || name.startsWith('__')) return []
      had.add(name)
      named.add(name)
      return { path, name, signature: signatureOf(line) }
    })
    const others = [...new Set(code.join('\n').match(WORD))]
      .filter((name) => members.has(name) && !known.has(name) && !BUILT_IN.has(name))
      .filter((name) => !named.has(name) && named.add(name))
      .map((name) => ({ path, name }))
    const stem = posix
      .basename(path.replace(/\/(index|__init__|mod)\.\w+$/, ''))
      .replace(/\.\w+$/, '')
    const imported = isNew && testCode.split(/[^\w$-]+/).includes(stem)
    const names = [...declared, ...others]
    return names.length === 0 && imported ? { path } : names
  })
}
