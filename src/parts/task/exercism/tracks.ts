// Python, JavaScript, Go and Rust, which our own graders can run.

import { editTexts, textAt } from '../../../base/files/tree.ts'
import type { RunnerName } from '../../grader/project/registry.ts'
import { movedToHidden } from '../moved-script.ts'
import { resolveProject } from '../project.ts'
import type { Exercise, Track, TrackParts } from './track.ts'

export const python: Track = {
  isTest: (path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path),
  open: ({ tests }) => ({ grading: { grader: 'pytest', hidden: tests } }),
}

/** Its tests are Jest's, and run as well under our Vitest, which needs no install. */
export const javascript: Track = {
  isTest: (path) => path.endsWith('.spec.js'),
  open({ tests }) {
    const hidden = editTexts(tests, (source) =>
      movedToHidden(source)
        .replace(/^import\s*\{[^}]*\}\s*from\s*['"]@jest\/globals['"];?/m, '')
        .replace(/\bx(test|it|describe)(?=\s*[(.])/g, '$1')
        .replace(/\bjest(?=\.\w+\()/g, 'vi'),
    )
    return { grading: { grader: 'vitest', hidden } }
  },
}

// Go's build cache starts empty, and the packages that exercises use take long to build.
const COMMON_GO_PACKAGES =
  'bufio bytes encoding/json math/big math/rand regexp sort strconv strings sync time unicode'

export const go: Track = {
  isTest: (path) => path.endsWith('_test.go'),
  async open(exercise) {
    const parts = await byOwnRunner('go', exercise)
    if (/^require\b/m.test(textAt(exercise.starter, 'go.mod') ?? '')) return parts
    const run = `go build ${COMMON_GO_PACKAGES} && go test -exec=true errors`
    return { ...parts, setup: { run, secrets: [], inferred: true, starter: new Map() } }
  },
}

export const rust: Track = {
  isTest: (path) => path.startsWith('tests/'),
  placeOf: (example, files) =>
    example.endsWith('.toml') ? 'Cargo.toml' : files.find((file) => file.endsWith('.rs')),
  open({ tests, solution, all, ...rest }) {
    const manifest = all.get('.meta/Cargo-example.toml')
    return byOwnRunner('cargo', {
      ...rest,
      all,
      tests: editTexts(tests, (source) => source.replace(/#\[ignore\b[^\]]*\]/g, '')),
      solution: manifest ? new Map([...solution, ['Cargo.toml', manifest]]) : solution,
    })
  },
}

async function byOwnRunner(
  project: RunnerName,
  { starter, tests, solution }: Exercise,
): Promise<TrackParts> {
  const files = { starter, change: undefined, hidden: tests, solution }
  const { solution: _, ...grading } = await resolveProject({ project, cwd: '' }, files)
  const { install, tools } = grading.project.runner
  return {
    grading,
    solution,
    tools,
    setup: install && { run: install.run, secrets: [], inferred: true },
  }
}
