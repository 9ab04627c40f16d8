// One exercise of our own in each track's shape. Its second test is switched off, as the track ships it.
import { existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { findProgram } from '../../src/base/files/paths.ts'
import { runArms } from '../support/engine.ts'
import { installingEnv } from '../support/fixes.ts'
import { folder } from '../support/folders.ts'
import { need } from '../support/programs.ts'

const CATCH = '/usr/include/catch2/catch.hpp'

/** `code` gives the solution's text for an expression of n. */
const TRACKS = {
  javascript: {
    needs: 'node',
    config: { solution: ['twice.js'], test: ['twice.spec.js'], example: ['.meta/proof.ci.js'] },
    code: (value) => `export const twice = (n) => ${value}\n`,
    files: () => ({
      'package.json':
        '{ "scripts": { "test": "jest ./*" }, "devDependencies": { "jest": "^29.7.0" } }',
      'twice.spec.js': `import { describe, expect, test, xtest } from '@jest/globals'
import { twice } from './twice'
describe('twice', () => {
  test('zero', () => expect(twice(0)).toBe(0))
  xtest('seven', () => expect(twice(7)).toBe(14))
})`,
    }),
  },
  go: {
    needs: 'go',
    config: {
      solution: ['twice.go'],
      test: ['twice_test.go'],
      example: ['.meta/example.go'],
      editor: ['cases_test.go'],
    },
    code: (value) => `package twice\n\nfunc Twice(n int) int { return ${value} }\n`,
    files: () => ({
      'go.mod': 'module twice\n\ngo 1.18\n',
      'cases_test.go': 'package twice\n\nconst seven = 14\n',
      'twice_test.go': `package twice
import "testing"
func TestZero(t *testing.T) { if Twice(0) != 0 { t.Fail() } }
func TestSeven(t *testing.T) { if Twice(7) != seven { t.Fail() } }`,
    }),
  },
  rust: {
    needs: 'cargo',
    config: {
      solution: ['src/lib.rs', 'Cargo.toml'],
      test: ['tests/twice.rs'],
      example: ['.meta/example.rs'],
    },
    code: (value) => `pub fn twice(n: u32) -> u32 { ${value} }\n`,
    files: () => ({
      'Cargo.toml': '[package]\nname = "twice"\nversion = "1.0.0"\nedition = "2021"\n',
      'tests/twice.rs': `#[test]\nfn zero() { assert_eq!(twice::twice(0), 0) }
#[test]\n#[ignore]\nfn seven() { assert_eq!(twice::twice(7), 14) }\n`,
    }),
  },
  java: {
    needs: 'mvn',
    config: {
      solution: ['src/main/java/Twice.java'],
      test: ['src/test/java/TwiceTest.java'],
      example: ['.meta/src/reference/java/Twice.java', '.meta/src/reference/java/Factor.java'],
    },
    code: (value) => `class Twice { static int of(int n) { return ${value}; } }\n`,
    solved: 'n * Factor.TWO',
    files: () => ({
      '.meta/src/reference/java/Factor.java': 'class Factor { static final int TWO = 2; }',
      'build.gradle': `dependencies {
    testImplementation platform("org.junit:junit-bom:5.10.0")
    testImplementation "org.junit.jupiter:junit-jupiter"
    testImplementation "org.assertj:assertj-core:3.25.1"\n}`,
      'src/test/java/TwiceTest.java': `import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import static org.assertj.core.api.Assertions.assertThat;
public class TwiceTest {
    @Test public void zero() { assertThat(Twice.of(0)).isEqualTo(0); }
    @Disabled("Remove to run test")
    @Test public void seven() { assertThat(Twice.of(7)).isEqualTo(14); }\n}`,
    }),
  },
  cpp: {
    needs: 'g++',
    config: {
      solution: ['two_times.h', 'two_times.cpp'],
      test: ['two_times_test.cpp'],
      example: ['.meta/example.h'],
    },
    code: (value) => `inline int twice(int n) { return ${value}; }\n`,
    files: () => ({
      'two_times.cpp': '#include "two_times.h"\n',
      'test/catch.hpp': readFileSync(CATCH),
      'test/tests-main.cpp': '#define CATCH_CONFIG_MAIN\n#include "catch.hpp"\n',
      'two_times_test.cpp': `#include "two_times.h"\n#include "test/catch.hpp"
TEST_CASE("zero") { REQUIRE(twice(0) == 0); }
#if defined(EXERCISM_RUN_ALL_TESTS)\nTEST_CASE("seven") { REQUIRE(twice(7) == 14); }\n#endif\n`,
    }),
  },
}

test.for(Object.entries(TRACKS))(
  'grades an exercise in %s by all of its tests, and shows none',
  async ([name, track], context) => {
    const { needs, config, code, files, solved = 'n * 2' } = track
    need(context, needs, findProgram(needs, process.env.PATH))
    if (name === 'cpp') need(context, 'Catch2', existsSync(CATCH))
    const all = {
      ...files(),
      '.docs/instructions.md': 'Double a number.\n',
      '.meta/config.json': JSON.stringify({ files: config }),
      [config.solution[0]]: code('n'),
      [config.example[0]]: code(solved),
    }
    const root = folder(
      Object.fromEntries(Object.entries(all).map(([path, text]) => [`twice/${path}`, text])),
    )
    const { arms } = await runArms(
      root,
      {
        reference: { task: 'twice', agent: { kind: 'reference' } },
        spy: {
          task: 'twice',
          agent: { kind: 'command', run: 'grep -rIl seven . --exclude-dir=target; true' },
        },
      },
      { env: installingEnv() },
    )
    expect([arms.reference.trials[0], arms.spy.trials[0]]).toMatchObject([
      { tests: { passed: 2, total: 2 } },
      { tests: { passed: 1, total: 2 }, reply: '' },
    ])
    expect(arms.spy.notes.join()).not.toContain('TRIAL_CANARY')
  },
)
