import { configDefaults } from 'vitest/config'
import type { TestCase, TestModule } from 'vitest/node'
import { parseCLI, type TestProject, type Vitest } from 'vitest/node'
import { closest } from '../../base/input/suggest.ts'

export const PLUGIN_NAME = 'vitest-trials'
const DEFAULT_INCLUDE = ['**/*.exp.?(c|m)[jt]s']
export const OPT_IN = 'TRIALS_RUN'

const EXPERIMENT_FILE = /\.exp\.[cm]?[jt]s(:\d+)?$/

/** The user's own patterns for experiment files. Vitest 5 mixes the root's unit tests in. */
export function experimentPatterns(include: string[]): string[] {
  const own = include.filter((pattern) => pattern.includes('.exp.'))
  return own.some((pattern) => !pattern.startsWith('!')) ? own : DEFAULT_INCLUDE
}

/** Trials cost money, so beside other projects they run only for someone who asked for them. */
export function wasAskedFor(vitest: Vitest): boolean {
  const filters = [vitest.config.project ?? []].flat()
  // Projects that the filters rule out never get here.
  if (filters.length > 0) return filters.some((name) => !name.startsWith('!')) || optedIn(vitest)
  return vitest.projects.every(hasPlugin) || optedIn(vitest)
}

function optedIn(vitest: Vitest): boolean {
  return (
    Boolean(vitest.config.mergeReports) ||
    namedFiles().some((file) => EXPERIMENT_FILE.test(file)) ||
    ['1', 'true'].includes(process.env[OPT_IN] ?? '')
  )
}

/** Plugins are set up before Vitest tells anyone its file filters. */
function namedFiles(): string[] {
  try {
    return parseCLI(['vitest', ...process.argv.slice(2)], { allowUnknownOptions: true }).filter
  } catch {
    // Another program has started Vitest, and these are its arguments.
    return []
  }
}

/**
 * In a root config, the plugin would take the place of the unit tests, and `npm test` would spend
 * money. A config that was made for the experiments, by its name or its file's, is another matter.
 */
export async function refuseToDisplaceTests(vitest: Vitest, project: TestProject): Promise<void> {
  const displaced = await displacedBy(vitest, project)
  if (!displaced) return
  throw new Error(
    `trials() is in the root of a config that also has ${displaced}. Give it a project of its own:\n  test: { projects: [{ test: { name: 'unit' } }, { plugins: [trials()], test: { name: 'bench' } }] }`,
  )
}

async function displacedBy(vitest: Vitest, project: TestProject): Promise<string | undefined> {
  const { projects = [] } = vitest.config
  if (projects.length > 0) {
    return projects.length > 1 && hasPlugin(vitest) ? 'projects, which inherit it' : undefined
  }
  const { include, exclude, root } = project.config
  const named = [vitest.config.project ?? []].flat().length > 0
  const ownFile = !/(^|\/)vite(st)?\.config\.\w+$/.test(project.vite.config.configFile ?? '')
  const listsTests = String(include) !== String(configDefaults.include)
  if (named || optedIn(vitest) || (ownFile && !listsTests)) return undefined
  const { glob } = await import('tinyglobby')
  const [test] = await glob(include, {
    cwd: root,
    ignore: [...exclude, '**/*.exp.*', '**/{hidden,workspace,solution,mutants}/**'],
  })
  return test && `tests, such as ${test}`
}

/** What `--shard` said, for the configs from which `takeShard` has taken it. */
export const shards = new WeakMap<Vitest['config'], string>()

/** Vitest would deal out whole files. Where only experiments run, we deal out their blocks. */
export function takeShard(vitest: Vitest): void {
  const { config } = vitest
  if (!config.shard || !vitest.projects.every(hasPlugin)) return
  shards.set(config, `${config.shard.index}/${config.shard.count}`)
  config.shard = undefined
}

function hasPlugin({ vite }: Vitest | TestProject): boolean {
  return vite.config.plugins.some(({ name }) => name === PLUGIN_NAME)
}

/** What to say where `-t` matched no test. Vitest takes that for a run that passed. */
export function unmatchedPattern(
  vitest: Vitest,
  modules: readonly TestModule[],
): string | undefined {
  const pattern = vitest.getGlobalTestNamePattern()
  const tests = modules.flatMap(({ children }) => [...children.allTests()])
  const matches = ({ fullName, options }: TestCase) =>
    options.mode !== 'skip' ||
    [fullName, fullName.replaceAll(' > ', ' ')].some((name) => pattern?.test(name))
  if (!pattern || tests.length === 0 || tests.some(matches)) return undefined
  const near = closest(
    pattern.source,
    tests.map(({ name }) => name),
  )
  return `-t ${pattern.source} selects no arm or gate, so nothing was checked. ${near ? `Did you mean "${near}"?` : 'See their names with: npx vitest list'}`
}
