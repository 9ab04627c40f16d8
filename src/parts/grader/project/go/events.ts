// Follows the events of `go test -json`, and keeps what they say of each package.
import { z } from 'zod'
import { parseJson } from '../../../../base/lines.ts'
import { OUTPUT_BYTES } from '../../runner.ts'

const MESSAGE_LENGTH = 2000
const FRAMING = /^\s*(=== [A-Z]+ |--- (PASS|FAIL|SKIP): |(PASS|FAIL)$)/m
const STATUSES = { pass: 'passed', skip: 'skipped', fail: 'failed' } as const
const BEST_FIRST = [undefined, 'passed', 'skipped', 'failed']

const eventSchema = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  Test: z.string().optional(),
  Output: z.string().optional(),
  ImportPath: z.string().optional(),
  FailedBuild: z.string().optional(),
})

interface Outcome {
  /** The status is undefined for a test that started and never ended. */
  status?: 'passed' | 'skipped' | 'failed'
  output: string
}

export interface PackageOutcome extends Outcome {
  tests: Map<string, Outcome>
  /** The package's first run never reached the canary. */
  endedEarly?: boolean
}

export class TestEvents {
  readonly packages = new Map<string, PackageOutcome>()
  /** What the go command said of no package. Before Go 1.24, that includes compile errors. */
  text = ''
  readonly #builds = new Map<string, string>()

  add(line: string): void {
    const event = eventSchema.safeParse(parseJson(line)).data
    if (!event) {
      this.#addText(line)
      return
    }
    const { Action, Package, Test, Output = '', ImportPath = '', FailedBuild } = event
    if (Package === undefined) {
      this.#builds.set(ImportPath, appended(this.#builds.get(ImportPath), Output))
      return
    }
    const inPackage = this.#package(Package)
    const outcome = Test === undefined ? inPackage : (inPackage.tests.get(Test) ?? { output: '' })
    if (Test !== undefined) inPackage.tests.set(Test, outcome)
    if (FailedBuild) outcome.output = this.#builds.get(FailedBuild) ?? outcome.output
    if (!FRAMING.test(Output)) outcome.output = appended(outcome.output, Output)
    if (Action !== 'pass' && Action !== 'skip' && Action !== 'fail') return
    // Code under test can print a pass, but that doesn't take back the real result.
    const status = STATUSES[Action]
    if (BEST_FIRST.indexOf(status) > BEST_FIRST.indexOf(outcome.status)) outcome.status = status
  }

  #addText(line: string): void {
    const [, failed] = /^FAIL\t(\S+) \[\w+ failed\]/.exec(line) ?? []
    if (!failed) {
      this.text = `${this.text}${line}\n`.slice(0, OUTPUT_BYTES)
      return
    }
    const own = this.text.split(/^(?=# )/m).find((block) => block.split(/\s/)[1] === failed)
    Object.assign(this.#package(failed), { status: 'failed', output: own ?? this.text })
  }

  #package(path: string): PackageOutcome {
    const outcome = this.packages.get(path) ?? { output: '', tests: new Map() }
    this.packages.set(path, outcome)
    return outcome
  }
}

function appended(text = '', more = ''): string {
  return text.length < MESSAGE_LENGTH ? text + more : text
}
