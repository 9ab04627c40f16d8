// The reporter that a project's own Vitest command is given.
import { job, takeReport } from './results.cjs'
import { applyAgentsAdditions } from './vitest-additions.mjs'
import { addCanary, resultsOf, unhandledErrors } from './vitest-results.mjs'

const report = takeReport()

export default class Reporter {
  onInit(vitest) {
    this.vitest = vitest
    vitest.config.bail = 0
    vitest.config.snapshotOptions.updateSnapshot = 'none'
    for (const project of vitest.projects) {
      if (project.config.browser?.enabled) {
        console.error(
          "Tests in Vitest's browser mode can't be graded. Choose other projects with --project in the grader's args.",
        )
      }
      addCanary(project, applyAgentsAdditions(project, report.root))
    }
  }

  onUserConsoleLog({ content }) {
    process.stdout.write(content)
  }

  /** Vitest 1 and 2 call only this. */
  onFinished(modules = [], errors = []) {
    const titled = modules.map((module) => {
      const file = report.fileOf(module.filepath)
      const labels = [
        this.vitest.projects.length > 1 && module.projectName,
        module.meta?.typecheck && 'types',
      ].filter(Boolean)
      const title = labels.length > 0 ? `${file} [${labels.join(', ')}]` : file
      return { module, file, title, inSolution: this.isInSource(file) || undefined }
    })
    titled.sort((a, b) => (a.title < b.title ? -1 : 1))
    const batches = titled.map(({ module, ...place }) => resultsOf(module, place))
    report.write([...batches, ...unhandledErrors(this.vitest, errors)])
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(
      modules.map(({ task }) => task),
      errors,
    )
  }

  isInSource(file) {
    const looksInSource = this.vitest.projects.some(({ config }) => config.includeSource?.length)
    return looksInSource && !job.authors.includes(file)
  }
}
