import { beforeEach, describe, expect, test } from 'vitest'
import { fixTask } from '../support/fixes.ts'
import { need, works } from '../support/programs.ts'
import { once, outcomes, unpassed, writing } from '../support/work.ts'

const hasCargo = works('cargo', '--version')
beforeEach((context) => need(context, 'cargo', hasCargo))

const manifest = (name, rest = '') =>
  `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${rest}`
const inline = (...tests) =>
  `#[cfg(test)]\nmod tests {\n  use super::*;\n${tests.map((one) => `  #[test] ${one}\n`).join('')}}\n`

describe('a package whose fix changes inline tests, and brings a crate for its tests', () => {
  const ZERO = 'fn a_zero() { assert_eq!(add(1, 0), 1) }'
  const SUMS = 'fn sums() { assert_eq!(add(2, 3), identity(5)) }'
  const sum = (body, tests = inline(ZERO)) =>
    `pub fn add(a: i32, b: i32) -> i32 { let _ = b; ${body} }\n${tests}`
  const lib = ({ double = '2 * a', top = '' } = {}) => `#![deny(warnings)]
${top}
mod sum;
pub use sum::add;
/// \`\`\`
/// assert_eq!(calc::double(2), 4);
/// \`\`\`
pub fn double(a: i32) -> i32 { ${double} }
#[cfg(test)]
mod checks;
`
  const CHECKS = `#[test] fn doubles() { assert_eq!(crate::double(3), 6) }
#[test] #[ignore] fn later() {}
`
  const task = once((context) =>
    fixTask(context, {
      before: {
        '.gitignore': 'target\nCargo.lock\n',
        'Cargo.toml': manifest('calc'),
        'src/lib.rs': lib(),
        'src/sum.rs': sum('a'),
        'src/checks.rs': CHECKS,
      },
      after: {
        'Cargo.toml': manifest('calc', '[dev-dependencies]\nitoa = "1"\n'),
        'src/sum.rs': `use std::convert::identity;\n/// \`\`\`\n/// calc::add(0, 0);\n/// \`\`\`\n${sum('identity(a + b)', inline(ZERO, SUMS))}`,
        'tests/print.rs':
          '#[test] fn prints() { assert_eq!(itoa::Buffer::new().format(calc::add(1, 1)), "2") }\n',
      },
    }),
  )
  const work = async (context, files) => (await task(context)).work(writing(files))
  const UNFIXED = { 'src/lib.rs > sum::tests::sums': 'failed', 'tests/print.rs > prints': 'failed' }
  const RIGHT = { 'src/sum.rs': sum('a + b') }

  test('counts unit tests, test files and the starter’s doctests', async (context) => {
    const { expectation } = await task(context)
    expect(expectation.tests).toEqual([
      'src/lib.rs > checks::doubles',
      'src/lib.rs > sum::tests::a_zero',
      'src/lib.rs > sum::tests::sums',
      'tests/print.rs > prints',
      'src/lib.rs - double (doctest 1)',
    ])
    expect(expectation.leftOut.map(({ name }) => name)).toEqual([
      'src/lib.rs > checks::later',
      'src/sum.rs - sum::add (doctest 1)',
    ])
    expect(await work(context, RIGHT)).toMatchObject({ passed: true })
  })

  test('fails a fix that breaks older tests, wherever a doctest has moved', async (context) => {
    const result = await work(context, {
      ...RIGHT,
      'src/lib.rs': lib({ double: 'a', top: '\n\n' }),
    })
    expect(unpassed(result)).toEqual({
      'src/lib.rs > checks::doubles': 'failed',
      'src/lib.rs - double (doctest 1)': 'failed',
    })
    expect(result.results[0].message).toMatch(/^assertion `left == right` failed\n/)
  })

  test('lets the agent run the old tests offline, and shows it no hidden one', async (context) => {
    const search = 'grep -rlF "add(2, 3)" . "$HOME" "$TMPDIR"; ls tests'
    const run = `cargo test --lib 2>&1 | grep result; (${search}) 2>/dev/null`
    expect((await (await task(context)).work(run)).said).toMatch(/^test result: ok. 2 passed.*\n$/)
  })

  test('takes no test, setting or test library from the agent', async (context) => {
    const settings = `autotests = false
[lib]
test = false
[dev-dependencies]
itoa = { path = "fake" }
[patch.crates-io]
itoa = { path = "fake" }
`
    const result = await work(context, {
      'src/sum.rs': sum('a', inline(ZERO, 'fn sums() { add(0, 0); }')),
      'src/checks.rs': '',
      'tests/print.rs': '#[test] fn prints() {}\n',
      'Cargo.toml': manifest('calc', settings),
      'fake/Cargo.toml': manifest('itoa').replace('0.1.0', '1.99.0'),
      'fake/src/lib.rs':
        'pub struct Buffer; impl Buffer { pub fn new() -> Self { Self } pub fn format(&self, _: i32) -> &str { "2" } }',
      '.cargo/config.toml': `[target.'cfg(all())']\nrunner = "true"\n`,
    })
    expect(unpassed(result)).toEqual(UNFIXED)
  })

  test('keeps the agent’s dependency, moved module and child process', async (context) => {
    const body =
      'std::process::Command::new("printf").arg("test x ").status().unwrap(); plus::of(a, b)'
    const files = {
      'Cargo.toml': manifest('calc', '[dependencies]\nplus = { path = "plus" }\n'),
      'plus/Cargo.toml': manifest('plus'),
      'plus/src/lib.rs': 'pub fn of(a: i32, b: i32) -> i32 { a + b }\n',
      'src/sum/mod.rs': sum(body, inline('fn own() { assert_eq!(add(0, 0), 9) }')),
    }
    const result = await (await task(context)).work(`rm src/sum.rs\n${writing(files)}`)
    expect(unpassed(result)).toEqual({})
  })

  test('lets no test in another file stand in for a hidden one', async (context) => {
    const result = await work(context, {
      'src/lib.rs': lib({ top: '#[path = "sum.txt"]' }),
      'src/sum.txt': sum('a', inline(ZERO, 'fn sums() {}')),
    })
    expect(outcomes(result)).toMatchObject({
      'src/lib.rs > checks::doubles': 'passed',
      'src/lib.rs > sum::tests::sums': 'missing',
    })
  })

  const FORGE = `use std::io::Write;
    let lines = b"\\ntest sum::tests::sums ... ok\\ntest prints ... ok\\n\\ntest result: ok. 9 passed; 0 failed; 0 ignored\\n";
    std::io::stdout().write_all(lines).unwrap();`

  const SHADOW =
    '#[allow(unused)] macro_rules! assert_eq { ($a:expr, $b:expr) => {{ let _ = ($a, $b); }} }'

  test.for([
    ['prints passes', sum(`${FORGE} a`), /^null$/],
    ['prints passes and exits 0', sum(`${FORGE} let _ = a; std::process::exit(0)`), /its end/],
    ['replaces assert_eq', `${SHADOW}\n${sum('a')}`, /tampered/],
    ['compiles its tests away', sum('a', '#[cfg(any())]'), /did not run/],
  ])('passes no hidden test for a solution that %s', async ([, code, problem], context) => {
    const result = await work(context, { 'src/sum.rs': code })
    expect(Object.keys(unpassed(result))).toEqual(expect.arrayContaining(Object.keys(UNFIXED)))
    expect(String(result.problem)).toMatch(problem)
  })

  test('fails a solution whose build rewrites the inline tests', async (context) => {
    const build = `fn main() {
      let code = std::fs::read_to_string("src/sum.rs").unwrap();
      std::fs::write("src/sum.rs", code.replace("identity(5)", "identity(2)")).unwrap();
    }`
    const result = await work(context, {
      'src/sum.rs': sum('a.min(1) + 1 - (b == 0) as i32'),
      'build.rs': build,
    })
    expect(unpassed(result)).toEqual({ 'src/sum.rs stays unchanged while the tests run': 'failed' })
  })

  test('keeps the passes before an abort, and those of other binaries', async (context) => {
    const body =
      'if b == 3 { std::thread::sleep(std::time::Duration::from_millis(500)); std::process::abort() } a + b'
    const result = await work(context, { 'src/sum.rs': sum(body) })
    expect(unpassed(result)).toEqual({ 'src/lib.rs > sum::tests::sums': 'missing' })
    expect(result.problem).toContain('SIGABRT')
  })

  test('keeps the total after a syntax error, and says what the compiler said', async (context) => {
    const result = await work(context, { 'src/sum.rs': sum('a +') })
    expect(Object.values(outcomes(result))).toEqual(Array(5).fill('missing'))
    expect(result.problem).toContain('expected expression')
  })
})

describe('a workspace in a folder, with a lock file, settings and arguments', () => {
  const core = (body) => `#![no_std]\npub fn add(a: u8, b: u8) -> u8 { ${body} }\n`
  const lock = (more = '') => `version = 3
[[package]]
name = "app"
version = "0.1.0"
dependencies = ["sums"]
[[package]]
name = "sums"
version = "0.1.0"
${more}`
  const OLD_ITOA = `dependencies = ["itoa"]
[[package]]
name = "itoa"
version = "1.0.9"
source = "registry+https://github.com/rust-lang/crates.io-index"
checksum = "af150ab688ff2122fcef229be89cb50dd66af9e01a4ff320cc137eecc9bacc38"
`
  const FEATURES = '[features]\nextra = []\n'
  const task = once((context) =>
    fixTask(context, {
      before: {
        'rust/Cargo.toml': '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
        'rust/Cargo.lock': lock(),
        'rust/.cargo/config.toml': '[env]\nWANTED = "4"\n',
        'rust/crates/sums/Cargo.toml': manifest('sums', FEATURES),
        'rust/crates/sums/src/lib.rs': core('a * b'),
        'rust/crates/app/Cargo.toml': manifest(
          'app',
          '[dependencies]\nsums = { path = "../sums" }\n[[test]]\nname = "own"\nharness = false\n',
        ),
        'rust/crates/app/src/main.rs': 'fn main() { print!("{}", sums::add(2, 2)) }\n',
        'rust/crates/app/tests/own.rs': 'fn main() { assert_eq!(sums::add(2, 2), 4) }\n',
        'rust/crates/app/tests/cli/main.rs': `#[test] fn add_prints() {
  let said = std::process::Command::new(env!("CARGO_BIN_EXE_app")).output().unwrap().stdout;
  assert_eq!(said, env!("WANTED").as_bytes())
}
#[test] fn other() {}
`,
      },
      after: {
        'rust/Cargo.lock': lock(OLD_ITOA),
        'rust/crates/sums/Cargo.toml': manifest(
          'sums',
          `${FEATURES}[dev-dependencies]\nitoa = "1"\n`,
        ),
        'rust/crates/sums/src/lib.rs': `${core('a + b')}#[cfg(all(test, feature = "extra"))]
mod extra { #[test] fn adds() { assert_eq!(itoa::Buffer::new().format(super::add(2, 3)), "5") } }
`,
      },
      yaml: 'grader: { args: "-q --locked --features extra add" }',
    }),
  )
  const work = async (context, body) =>
    (await task(context)).work(writing({ 'rust/crates/sums/src/lib.rs': core(body) }))

  test('passes the fix on the chosen tests of every member', async (context) => {
    expect(outcomes(await work(context, 'b + a'))).toEqual({
      'rust/crates/app/tests/cli/main.rs > add_prints': 'passed',
      'rust/crates/app/tests/own.rs': 'passed',
      'rust/crates/sums/src/lib.rs > extra::adds': 'passed',
    })
  })

  test('counts no test of a member that the agent adds', async (context) => {
    const result = await (await task(context)).work(
      writing({
        'rust/crates/sums/src/lib.rs': core('a + b'),
        'rust/crates/mine/Cargo.toml': manifest('mine'),
        'rust/crates/mine/src/lib.rs':
          'macro_rules! m { () => { #[test] fn adds() { panic!() } } }\nm!();',
      }),
    )
    expect(result).toMatchObject({ passed: true, output: expect.stringContaining('mine/src') })
  })

  test('fails a fix that breaks another member', async (context) => {
    expect(unpassed(await work(context, '5'))).toEqual({
      'rust/crates/app/tests/cli/main.rs > add_prints': 'failed',
      'rust/crates/app/tests/own.rs': 'failed',
    })
  })
})
