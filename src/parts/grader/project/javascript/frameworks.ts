// What tells Vitest, Jest, Mocha and node:test apart, in a repository and on a command line.
export const FRAMEWORK_NAMES = ['vitest', 'jest', 'mocha', 'node'] as const

export type FrameworkName = (typeof FRAMEWORK_NAMES)[number]

export interface Framework {
  /** The command where no script has one. */
  command: string
  /** A word of a command line that starts it. */
  program: RegExp
  /** A dependency that brings it. */
  dependency?: string
  /** A module that only its tests import. */
  module?: string
  /** The name of a file that only it reads. */
  config?: RegExp
  /** The names of other files that it runs or reads unasked. */
  otherSettings?: RegExp
  /** The keys of package.json that it reads. The first is its own. */
  manifestKeys: string[]
  /** A file that it runs as a test by default, beside `*.test.*` and `*.spec.*`. */
  testFile?: RegExp
  /** Options that say how results are shown, or when a run ends. Grading decides those. */
  droppedFlags: RegExp
  /** The same, for options whose value may be the next word. */
  droppedOptions: RegExp
}

const BABEL_AND_COVERAGE = /^(\.babelrc|babel\.config|\.nycrc|nyc\.config|\.c8rc)(\.\w+)?$/

export const FRAMEWORKS: Record<FrameworkName, Framework> = {
  vitest: {
    command: 'vitest',
    program: /(^|\/)vitest(\.mjs)?$/,
    dependency: 'vitest',
    module: 'vitest',
    config: /^vitest\.(.+\.)?(config|workspace|projects)(\..+)?\.([cm]?[jt]s|json)$/,
    otherSettings: /^(vite\.config|postcss\.config|\.postcssrc)(\.\w+)?$/,
    manifestKeys: ['vitest', 'postcss'],
    droppedFlags: /^(-[wu]|--(no-)?(run|watch|ui|open|update|coverage(\.enabled)?))$/,
    droppedOptions: /^--(reporters?|outputFile(\..+)?|bail|changed)$/,
  },
  jest: {
    command: 'jest',
    program: /(^|\/)(jest(\.js)?|react-scripts|craco)$/,
    dependency: 'jest',
    module: '@jest/globals',
    config: /^jest\.(.+\.)?config(\..+)?\.([cm]?[jt]s|json)$/,
    otherSettings: BABEL_AND_COVERAGE,
    manifestKeys: ['jest', 'babel'],
    testFile: /(^|\/)(__tests__\/.+|test|spec)\.[cm]?[jt]sx?$/,
    droppedFlags:
      /^(-[bou]|--(no-)?(ci|(collectC|c)overage|watch(All|man)?|updateSnapshot|onlyChanged|forceExit|json|testLocationInResults))$/,
    droppedOptions: /^--(reporters|outputFile|bail|changedSince|cacheDirectory)$/,
  },
  mocha: {
    command: 'mocha',
    program: /(^|\/)(_|ts-)?mocha(\.js)?$/,
    dependency: 'mocha',
    module: 'mocha',
    config: /^(\.mocharc(\..+)?|mocha\.opts)$/,
    otherSettings: BABEL_AND_COVERAGE,
    manifestKeys: ['mocha', 'babel', 'nyc', 'c8'],
    testFile: /(^|\/)tests?\.[cm]?[jt]s$/,
    droppedFlags: /^(-[bpw]|--(no-)?(bail|watch|parallel))$/,
    droppedOptions: /^(-[ORj]|--(reporter(-options?)?|jobs))$/,
  },
  node: {
    command: 'node --test',
    program: /(^|\/)(node|tsx|borp)$/,
    module: 'node:test',
    otherSettings: /^(node\.config\.json|\.borp\.ya?ml|\.c8rc(\.json)?)$/,
    manifestKeys: ['c8'],
    testFile: /(^|\/)test(-[^/]+)?\.[cm]?[jt]s$/,
    droppedFlags: /^--(watch|experimental-test-coverage|test-update-snapshots)$/,
    droppedOptions: /^--(test-(reporter.*|coverage-.+)|(experimental-)?test-isolation)$/,
  },
}
