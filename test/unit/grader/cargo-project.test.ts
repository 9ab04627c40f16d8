import { parse } from 'smol-toml'
import { describe, expect, test } from 'vitest'
import { textAt, treeOf } from '../../../src/base/files/tree.ts'
import { Canaries } from '../../../src/parts/grader/project/cargo/canary.ts'
import { cargoRunner } from '../../../src/parts/grader/project/cargo/cargo.ts'
import { CargoArguments } from '../../../src/parts/grader/project/cargo/command.ts'
import { cratesOf } from '../../../src/parts/grader/project/cargo/crates.ts'
import { mergeInlineTests } from '../../../src/parts/grader/project/cargo/inline-tests.ts'
import { Suite } from '../../../src/parts/grader/project/cargo/output.ts'
import { batchOf } from '../../../src/parts/grader/project/cargo/results.ts'
import { restoreAuthorsFiles } from '../../../src/parts/grader/restore.ts'

const PACKAGE = '[package]\nname = "a"\n'
const project = (files, { cwd = '', args = '', fix = {} } = {}) => ({
  starter: treeOf(files),
  reference: treeOf({ ...files, ...fix }),
  cwd,
  args,
})

test.for([
  [['rs/crates/a/src/lib.rs'], 'rs'],
  [['rs/crates/a/tests/fixture/src/lib.rs'], 'rs'],
  [['rs/crates/a/tests/data.json'], 'rs'],
  [['rs/fuzz/src/main.rs'], 'rs/fuzz'],
  [['rs/crates/a/tests/test_a.py'], undefined],
  [[], undefined],
])('runs the tests among %j in %j', ([paths, folder]) => {
  const files = {
    'rs/Cargo.toml': '\uFEFF[workspace]\r\nmembers = ["./crates/*"]\r\nexclude = ["fuzz/"]\r\n',
    'rs/crates/a/Cargo.toml': PACKAGE,
    'rs/crates/a/tests/fixture/Cargo.toml': `${PACKAGE}[workspace]\n`,
    'rs/fuzz/Cargo.toml': PACKAGE,
  }
  expect(cargoRunner.locate(treeOf(files), paths)).toBe(folder)
})

test('refuses a folder without a manifest, and says how to name one', () => {
  expect(() => cargoRunner.open(project({ 'a.rs': '' }))).toThrow(/no valid Cargo\.toml.*cwd/)
})

test.for([
  ['', 'a/src/lib.rs', '', '--workspace'],
  ['', 'a/src/lib.rs', '-p a --color always -v only -- --nocapture', '-p a'],
  ['default-members = ["a"]', 'a/src/lib.rs', '', ''],
  ['default-members = ["a"]', 'b/src/lib.rs', '--release', '--workspace --release'],
])('under %j, with a fix in %s and the arguments %j, builds %j', ([setting, path, args, built]) => {
  const files = {
    'Cargo.toml': `[workspace]\nmembers = ["a", "b"]\n${setting}`,
    'a/Cargo.toml': PACKAGE,
    'b/Cargo.toml': PACKAGE,
  }
  expect(new CargoArguments(project(files, { args, fix: { [path]: '' } })).building).toBe(built)
})

test('takes the files that only tests load for tests', () => {
  const tests = {
    'src/checks.rs': 'mod deep;',
    'src/checks/deep.rs': '',
    'src/code/inner/cases.rs': '',
    'src/odd name.rs': '',
    'src/whole.rs': '#![cfg(test)]',
    'suite/all.rs': '#[path = "../src/code.rs"] mod code; mod part;',
    'suite/part.rs': '',
  }
  const source = {
    'Cargo.toml': `${PACKAGE}[[test]]\nname = "all"\npath = "suite/all.rs"\n`,
    'src/lib.rs': `#[cfg(test)] mod checks; mod code; mod whole;
      #[cfg(any(test, feature = "mock"))] mod mock; #[cfg(not(test))] mod real;`,
    'src/code.rs': `mod inner { #[cfg(all(unix, test))] mod cases; }
      #[cfg(test)] #[path = "odd name.rs"] mod odd;`,
    'src/mock.rs': '',
    'src/real.rs': '',
  }
  const files = { ...tests, ...source }
  const { isTestFile } = cargoRunner.open(project(files))
  expect(Object.keys(files).filter(isTestFile)).toEqual(Object.keys(tests))
})

describe('inline tests', () => {
  const TESTS = '/// Theirs.\n#[cfg(test)]\nmod tests { #[test] fn theirs() {} }'
  const merged = (authors, agents, starters = '') =>
    mergeInlineTests({ authors, agents, starters }).replace(/\s+/g, ' ').trim()
  const flat = (text) => text.replace(/\s+/g, ' ').trim()

  test.for([
    'const A: &str = "} #[cfg(test)] mod x { \\" {";',
    'const A: &str = r##"#[test] fn a() { "# {"##;',
    "fn a<'a>(_: &'a u8) -> [char; 4] { ['}', '\\'', '\"', '😀'] }",
    '/* /* { */ #[test] fn a() { */ // }',
    '\uFEFF#!/usr/bin/env run (\n#![no_std]\n//! Docs {',
    'fn a() -> B<{ 1 }> { B } const C: D = D { e: 1 }.f(); use g::{h, i};',
    '#[cfg(not(test))] fn a() {} #[cfg(feature = "test")] fn b() {} #[cfg_attr(test, inline)] fn c() {}',
    'macro_rules! check { () => { #[test] fn a() {} } }',
  ])('replace the agent’s, and leave %j as it is', (code) => {
    const agents = `${code}\r\n/** Mine. */ #[cfg( test )] mod tests { #[test] fn mine() {} }\r\n`
    expect(mergeInlineTests({ authors: TESTS, agents, starters: '' })).toBe(
      `${code}\r\n${TESTS}\r\n`,
    )
  })

  test.for([
    '',
    '#[cfg(any())] mod tests {}',
    'mod tests;',
    '#[cfg(test)] mod my_tests;',
    '#[cfg(test)] mod mine { #[test] fn a() {} }',
    '#[tokio::test(flavor = "multi_thread")] async fn a() {}',
    '#[cfg_attr(unix, test)] fn a() {}',
    'proptest! { #![config(a)] #[test] fn a(x in 0..1) {} }',
  ])('stand in place of %j', (own) => {
    expect(merged(TESTS, `fn code() {}\n${own}`)).toBe(flat(`fn code() {} ${TESTS}`))
  })

  test('are put back inside modules, impl blocks and macro calls', () => {
    const file = (code, name) => `mod m { ${code} #[test] fn ${name}() {} }
      impl S { ${code} } impl S { #[cfg(test)] fn helper() { ${name} } }
      on_unix! { ${code} #[cfg(test)] mod tests { ${name} } }`
    expect(merged(file('fn fixed() {}', 'theirs'), file('fn own() {}', 'mine'))).toBe(
      flat(file('fn own() {}', 'theirs')),
    )
  })

  test('bring a macro in above its use', () => {
    const macros = '#[cfg(test)] #[macro_use] mod macros;'
    expect(merged(`${macros} mod a;`, '#![no_std] mod a;')).toBe(`#![no_std] ${macros} mod a;`)
  })

  test('leave the agent a helper that its code needs, and none that the fix removes', () => {
    const [old, mock] = ['#[cfg(test)] mod old;', '#[cfg(test)] const WAIT: u8 = 0;']
    expect(merged('', `${old} ${mock}`, old)).toBe(`#[allow(unused)] ${mock}`)
  })

  test('get the imports that they had from the author’s code', () => {
    const tests = (more) => `#[cfg(test)] mod tests { use super::*; #[test] fn a() { Map } ${more}}`
    const authors = 'use std::{fmt::Write as _, io::{self}, ops::Add}; use super::{Map, Private};'
    const lost = ['std::fmt::Write as _', 'std::io', 'super::super::Map']
    expect(merged(`${authors} ${tests('')}`, 'struct Add;')).toBe(
      `struct Add; ${tests(lost.map((path) => `#[allow(unused)] use ${path}; `).join(''))}`,
    )
  })

  test('import nothing a second time', () => {
    const own = 'use std::{fmt::{self, Write}, io};'
    expect(merged('#[cfg(test)] use std::fmt;', own)).toBe(own)
  })
})

describe('a manifest', () => {
  const BEFORE = `${PACKAGE}[dependencies]\nlib = "1"\n[dev-dependencies]\ncheck = "1"\n`

  function graded(agents, authors = BEFORE) {
    const given = project({ 'Cargo.toml': BEFORE }, { fix: { 'Cargo.toml': authors } })
    const { ownerOf } = cargoRunner.open(given)
    return textAt(
      restoreAuthorsFiles(treeOf({ 'Cargo.toml': agents }), given.reference, ownerOf),
      'Cargo.toml',
    )
  }

  test.for([
    `\uFEFF# Mine.\r\n${BEFORE}mine = "2"\r\n[features]\r\nx = []\r\n`,
    BEFORE.replace('check = "1"', 'check = { version = "1.1", features = ["x"] }'),
    `${BEFORE}[patch.crates-io]\nlib = { path = "lib" }\n[profile.release]\nlto = true\n`,
    `${BEFORE}[[bench]]\nname = "mine"\nharness = false\n`,
    '[package',
  ])('stays as the agent left it: %j', (agents) => {
    expect(graded(agents)).toBe(agents)
  })

  test.for([
    BEFORE.replace('check = "1"', 'check = { package = "other", version = "1" }'),
    BEFORE.replace('check = "1"', ''),
    `${BEFORE}[[test]]\nname = "it"\npath = "src/fake.rs"\n`,
    `${BEFORE}[replace]\n"check:1.0.0" = { path = "fake" }\n`,
  ])('is put back after %j', (agents) => {
    expect(parse(graded(agents))).toEqual(parse(BEFORE))
  })

  test('keeps overflow checks on', () => {
    expect(graded(`${BEFORE}[profile.dev]\noverflow-checks = false\n`)).not.toContain('overflow')
  })

  test('gains what the hidden tests need, and nothing else of the solution', () => {
    const authors = `${BEFORE.replace('lib = "1"', 'lib = "2"\nnew = { version = "3", optional = true }')}
[target.'cfg(unix)'.dev-dependencies]\nnix = "1"\n[[test]]\nname = "it"\n[features]\nx = []\n`
    expect(parse(graded(BEFORE, authors))).toEqual({
      ...parse(BEFORE),
      'dev-dependencies': { check: '1', new: { version: '3' } },
      target: { 'cfg(unix)': { 'dev-dependencies': { nix: '1' } } },
      test: [{ name: 'it' }],
    })
  })
})

describe('what a test binary prints', () => {
  function read(printed) {
    const source = '#[cfg(test)] mod tests {}'
    const crates = cratesOf(treeOf({ 'Cargo.toml': PACKAGE, 'src/lib.rs': source }))
    const suite = new Suite('src/lib.rs', false)
    for (const line of printed.split('\n')) suite.add(line)
    const batch = batchOf(suite, {
      crates,
      canary: 'test_c',
      canaries: new Canaries(crates, 'test_c'),
    })
    return batch.map(({ name, status, inSolution }) => [name.slice(13), status, inSolution])
  }
  const END = 'failures:\n    test_c_0::fails\n\ntest result: FAILED. 2 passed; 1 failed; 0 ignored'

  test('is read through a child process’s own test run', () => {
    const child =
      'running 1 test\ntest tests::a ... FAILED\nfailures:\n    tests::a\n\ntest result: FAILED. 0 passed; 1 failed; 0 ignored'
    expect(read(`test tests::a ... ${child}\nok\nnoisetest made ... ok\n${END}`)).toEqual([
      ['made', 'passed', true],
      ['test_c_0::fails', 'failed', true],
      ['tests::a', 'passed', false],
    ])
  })

  test('has no canary where it shows more tests than the harness counts', () => {
    const passes = ['a', 'b', 'c'].map((name) => `test tests::${name} ... ok\n`).join('')
    const batch = read(`${passes}test test_c_0::fails ... FAILED\n${END}`)
    expect(batch.map(([name]) => name)).toEqual(['tests::a', 'tests::b', 'tests::c'])
  })
})
