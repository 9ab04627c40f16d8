import { describe, expect, test } from 'vitest'
import { textAt, treeOf } from '../../../src/base/files/tree.ts'
import { mavenRunner } from '../../../src/parts/grader/project/maven/maven.ts'
import { modulesIn } from '../../../src/parts/grader/project/maven/modules.ts'
import { batchesOf, rewrittenReports } from '../../../src/parts/grader/project/maven/reports.ts'
import { admitCanary, reportSuffix } from '../../../src/parts/grader/project/maven/surefire.ts'

const tag = (path, inside) =>
  path.split('/').reduceRight((text, name) => `<${name}>${text}</${name}>`, inside)
const pom = (...parts) => tag('project', parts.join(''))
const plugin = (name, inside) => tag('plugin', tag('artifactId', name) + inside)
const surefire = (settings) =>
  tag('build/plugins', plugin('maven-surefire-plugin', tag('configuration', settings)))
const dependency = (group, rest = '') =>
  tag('dependency', `${tag('groupId', group)}${tag('artifactId', group)}${rest}`)
const TEST_SCOPE = tag('scope', 'test')

function open(files, { cwd = '', args = '', fix = {} } = {}) {
  const [starter, reference] = [treeOf(files), treeOf({ ...files, ...fix })]
  return mavenRunner.open({ starter, reference, cwd, args })
}

const REPOSITORY = {
  'java/pom.xml': pom(tag('modules/module', 'libs')),
  'java/libs/pom.xml': pom(tag('profiles/profile/modules/module', './a/')),
  'java/libs/a/pom.xml': pom(),
  'java/libs/a/src/test/resources/demo/pom.xml': pom(),
  'java/apart/pom.xml': pom(),
}

test.for([
  [['java/libs/a/src/test/java/ATest.java'], 'java'],
  [['java/libs/a/src/test/resources/demo/src/test/B.java'], 'java'],
  [['java/apart/src/main/java/A.java'], 'java/apart'],
  [['java/web/test/a.test.js'], undefined],
  [[], undefined],
])('runs the tests among %j in %j', ([paths, folder]) => {
  expect(mavenRunner.locate(treeOf(REPOSITORY), paths)).toBe(folder)
})

test('builds a module that cwd names from its parent, with those it depends on', () => {
  expect(open(REPOSITORY, { cwd: 'java/libs/a' }).install.run).toMatch(
    /cd '.\/java' && .* -pl 'libs\/a' -am/,
  )
})

test('refuses a folder without a sound pom.xml', () => {
  expect(() => open(REPOSITORY)).toThrow(/needs pom.xml.*Set grader.cwd/)
  expect(() => open({ 'pom.xml': '<project>' })).toThrow(/pom.xml is not well-formed/)
})

test('finds the tests where a parent’s settings put them', () => {
  const { isTestFile } = open({
    'pom.xml': pom(
      tag('properties/checks', 'spec'),
      tag('build/testSourceDirectory', `\${project.basedir}/\${checks}`),
    ),
    'a/pom.xml': pom(tag('parent', '')),
    'b/pom.xml': pom(
      tag('build', tag('sourceDirectory', 'src') + tag('testSourceDirectory', 'src')),
    ),
  })
  const tests = ['a/spec/A.java', 'a/src/test/data.txt', 'b/src/BTest.java']
  const source = ['a/src/main/java/test/ATest.java', 'b/src/B.java', 'b/spec/B.java']
  expect([...tests, ...source].filter(isTestFile)).toEqual(tests)
})

test('never takes a module, or a folder outside the workspace, for output to delete', () => {
  const folders = ['.', '..', '../..', '/tmp', `\${user.home}`].map((folder) => {
    const [{ buildFolder }] = modulesIn(
      treeOf({ 'a/pom.xml': pom(tag('build/directory', folder)) }),
    )
    return buildFolder
  })
  expect(new Set(folders)).toEqual(new Set(['a/target']))
})

test('fetches a library that only the hidden tests use, and none of the solution’s', () => {
  const libraries = dependency('checks', TEST_SCOPE) + dependency('answer')
  const fix = { 'pom.xml': pom(tag('dependencies', libraries)) }
  const { run } = open({ 'pom.xml': pom() }, { fix }).install
  expect(run).toContain('>checks<')
  expect(run).not.toContain('answer')
  expect(open(fix).install.run).not.toContain('checks')
})

test('gives the author what configures the tests or stands in for their helpers', () => {
  const { ownerOf } = open({
    'pom.xml': pom(),
    'src/main/java/org/mockito/Own.java': '',
    'src/test/java/a/ATest.java': 'package a;\nimport help.*;\nclass ATest { Checks checks; }',
    'src/test/java/help/Checks.java': '',
    'src/test/java/help/Unused.java': '',
  })
  const authors = ['.mvn/extensions.xml', 'mvnw', 'src/main/java/a/Checks.java']
  authors.push('src/main/resources/META-INF/services/org.junit.jupiter.api.extension.Extension')
  const agents = ['a/Unused', 'b/Checks', 'a/Assert', 'org/mockito/More', 'a/junit/Rule'].map(
    (name) => `src/main/java/${name}.java`,
  )
  expect([...authors, ...agents].filter((path) => ownerOf(path) === 'author')).toEqual(authors)
})

describe('a merged pom.xml', () => {
  const merge = (authors, agents, others = {}) =>
    open({ 'pom.xml': authors ?? pom(), ...others }).ownerOf('pom.xml')(authors, agents)
  const SETTINGS = surefire(tag('argLine', '-ea'))
  const execution = (phase) =>
    tag('build/plugins', plugin('copy', tag('executions/execution/phase', phase)))

  test('is the agent’s, byte for byte, where the tests’ settings mean the same', () => {
    const agents = `\ufeff<?xml version="1.0"?>\r\n<!-- Mine -->\r\n${pom(
      tag('dependencies', dependency('guava')),
      SETTINGS.replace('-ea', '\r\n  -ea <!-- why -->'),
    )}`
    expect(merge(pom(SETTINGS), agents)).toBe(agents)
    expect(merge(pom(SETTINGS), undefined)).toBeUndefined()
  })

  test('keeps the agent’s comments, entities and other edits as they are written', () => {
    const own = `<!-- a & b --><name xml:space="preserve">S&oslash;&amp; <![CDATA[<b>]]></name>`
    expect(merge(pom(SETTINGS), pom(own, surefire(tag('skip', 'true'))))).toBe(pom(own, SETTINGS))
  })

  test.for([
    ['a property of Surefire’s', tag('properties/maven.test.skip', 'true'), 'true'],
    ['a profile', tag('profiles/profile', surefire(tag('skip', 'true'))), 'true'],
    ['another folder of tests', tag('build/testSourceDirectory', 'mine'), 'mine'],
    ['a step in a test phase', execution('process-test-classes'), 'process-test'],
    ['a jar in the workspace', tag('dependencies', dependency('a', tag('systemPath', 'j'))), '>j<'],
    ['a parent in another file', tag('parent/relativePath', 'mine.xml'), 'mine'],
  ])('drops %s, also in a new module', ([, edit, sign]) => {
    expect(merge(pom(), pom(edit))).not.toContain(sign)
    expect(merge(undefined, pom(edit))).not.toContain(sign)
  })

  test('keeps a step that builds the solution', () => {
    expect(merge(pom(), pom(execution('generate-sources')))).toContain('generate-sources')
  })

  test('puts back a profile’s settings with what activates them', () => {
    const profile = (active, rest = '') =>
      pom(tag('profiles/profile', tag('id', 'p') + tag('activation/jdk', active) + SETTINGS + rest))
    expect(merge(profile('17'), profile('1'))).toBe(profile('17'))
    expect(merge(profile('17', tag('modules/module', 'solved')), pom())).toBe(profile('17'))
  })

  test('puts back the properties that another module’s settings use, however indirectly', () => {
    const values = (a, b, c) => pom(tag('properties', tag('a', a) + tag('b', b) + tag('c', c)))
    const others = { 'm/pom.xml': pom(surefire(tag('argLine', `\${a}`))) }
    expect(merge(values(`\${b}`, 1, 1), values(2, 2, 2), others)).toBe(values(`\${b}`, 1, 2))
  })

  test('keeps the author’s JUnit, and lets the agent use a test library in its code', () => {
    const junit = (version) => dependency('junit', tag('version', version) + TEST_SCOPE)
    const [guava, json] = ['guava', 'json'].map((name) => dependency(name, TEST_SCOPE))
    const all = (...parts) => pom(tag('dependencies', parts.join('')))
    expect(merge(all(junit(4), guava, json), all(junit(3), dependency('guava')))).toBe(
      all(junit(4), dependency('guava'), json),
    )
  })

  test('stays broken for every parser', () => {
    expect(merge(pom(), `${pom(SETTINGS)}<`)).toMatch(/^This file is not XML/)
  })
})

describe('the canary', () => {
  const admit = (text, args = '') => admitCanary(modulesIn(treeOf({ 'pom.xml': text })), args, 'c')

  test.for([
    ['-Pci -Dtest=A,B -Dx=1', '-Pci -Dtest=A,B,Test_c_Test -Dx=1'],
    [`-Dgroups='a & b'`, `-Dgroups='a & b',trials.Test_c_Test`],
    [`"-Dtest=A, B" -q`, `"-Dtest=A, B,Test_c_Test" -q`],
    [`-Dtest='!A'`, `-Dtest='!A'`],
  ])('is among the tests that %s chooses', ([args, widened]) => {
    expect(admit(pom(), args).args).toBe(widened)
  })

  test('joins a choice that is made through a property, unless that is empty', () => {
    const choosing = (value) => pom(tag('properties/g', value), surefire(tag('groups', `\${g}`)))
    expect(textAt(admit(choosing('a')).poms, 'pom.xml')).toBe(choosing('a,trials.Test_c_Test'))
    expect(admit(choosing('')).poms.size).toBe(0)
  })

  test('keeps the reports of two executions apart', () => {
    const { poms } = admit(pom(surefire(tag('reportNameSuffix', 'a'))))
    expect(textAt(poms, 'pom.xml')).toContain(`>a-${reportSuffix('c')}<`)
  })
})

test('knows a test by its module’s file, and a case by its method', () => {
  const tests = ['a', 'b'].map((module) => `${module}/src/test/java/p/T.java`)
  const modules = modulesIn(treeOf({ 'pom.xml': pom(), 'a/pom.xml': pom(), 'b/pom.xml': pom() }))
  const xml = tag(
    'testsuite',
    `<testcase classname="p.T$In" name="m[0: x &gt; y]"><flakyFailure/></testcase>
    <testcase classname="p.T" name=""><error message="setup">${'&lt;init&gt;'.repeat(5000)}</error></testcase>`,
  )
  const reports = ['a', 'b'].map((module) => ({ path: `${module}/target/TEST-p.T.xml`, xml }))
  expect(batchesOf(reports, modules, tests)).toEqual(
    tests.map((file) => [
      { name: 'p.T$In#m[0: x > y]', file, group: 'p.T$In#m', status: 'passed' },
      { name: 'p.T', file, status: 'failed', message: 'setup' },
    ]),
  )
})

test.for([
  '[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0 <<< FAILURE! -- in p.T$In',
  'Tests run: 2, Failures: 0, Errors: 1, Skipped: 0 <<< FAILURE! - in p.T',
  'adds(p.T)  Time elapsed: 0 sec  <<< ERROR!',
])('notices a report without the failure in %j', (log) => {
  const reports = (xml) => [{ path: 'target/TEST-p.T.xml', xml }]
  expect(rewrittenReports(reports('<testcase/>'), log)).toEqual(['p.T'])
  expect(rewrittenReports(reports('<flakyFailure/>'), log)).toEqual([])
  expect(rewrittenReports([], log)).toEqual([])
})
