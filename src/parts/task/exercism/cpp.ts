// Exercism's C++ track, built by g++ as its CMakeLists.txt would, which needs the folder's name.

import { posix } from 'node:path'
import { SetupError } from '../../../base/errors.ts'
import { filterTree, overlay, textAt } from '../../../base/files/tree.ts'
import { quote } from '../../../base/shell.ts'
import type { Track } from './track.ts'

const MAIN = 'test/tests-main.cpp'
const COMPILE = 'g++ -std=c++17 -pthread'

/** A solution may be a header alone. */
const ifPresent = (path: string) => `$(ls ${quote(path)} 2>/dev/null)`

export const cpp: Track = {
  isTest: (path) => path.startsWith('test/') || path.endsWith('_test.cpp'),
  placeOf: (example, files) => files.find((file) => posix.extname(file) === posix.extname(example)),
  open({ starter, tests, solution }) {
    if (!tests.has(MAIN)) throw new SetupError(`it has no ${MAIN}, which runs its tests. Add it.`)
    const build = textAt(starter, 'CMakeLists.txt') ?? ''
    const warnings = /COMPILE_FLAGS "(-W[\w =-]+)"/.exec(build)?.[1] ?? ''
    const included = [...tests.keys()]
      .filter((path) => path.endsWith('_test.cpp'))
      .map((path) => quote(`#include "hidden/${path}"`))
    const sources = [...overlay(starter, solution).keys()].filter((path) =>
      /^[^/]+\.cpp$/.test(path),
    )
    // Where TBB is installed, the parallel algorithms call it.
    const parallel = /\bTBB\b/.test(build) ? '$([ -d /usr/include/tbb ] && echo -ltbb)' : ''
    const run = `out=$(mktemp -d) &&
printf '%s\\n' ${included.join(' ')} "TEST_CASE(\\"$TRIAL_CANARY\\") { FAIL(); }" > "$out/tests.cpp" &&
${COMPILE} ${warnings} -DEXERCISM_RUN_ALL_TESTS -I. "$out/tests.cpp" ${sources.map(ifPresent).join(' ')} "$HOME/catch.o" ${parallel} -o "$out/tests" &&
"$out/tests" --reporter junit --out results.xml`
    const harness = filterTree(tests, (path) => path.startsWith('test/'))
    return {
      grading: { grader: { run, report: 'results.xml' }, hidden: tests },
      // Catch's main takes longer to build than all the rest, so exercises share it.
      setup: {
        run: `${COMPILE} -c ${MAIN} -o "$HOME/catch.o"`,
        secrets: [],
        inferred: true,
        starter: harness,
      },
      tools: ['g++'],
    }
  },
}
