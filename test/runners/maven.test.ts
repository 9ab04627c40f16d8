import { beforeEach, expect, test } from 'vitest'
import { fixTask } from '../support/fixes.ts'
import { need, works } from '../support/programs.ts'
import { once, outcomes, writing } from '../support/work.ts'

const hasMaven = works('mvn', '--version')
beforeEach((context) => need(context, 'Maven', hasMaven))

const plugin = (name, version, configuration = '') =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version><configuration>${configuration}</configuration></plugin>`
const dependency = (group, name, version, scope = 'test') =>
  `<dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version><scope>${scope}</scope></dependency>`
const ID = '<groupId>demo</groupId><artifactId>demo</artifactId><version>1-SNAPSHOT</version>'
const modulePom = (name, rest) =>
  `<project><modelVersion>4.0.0</modelVersion><parent>${ID}</parent><artifactId>${name}</artifactId>${rest}</project>`

const SUREFIRE = `<testFailureIgnore>false</testFailureIgnore>
<includes><include>**/*Check.java</include></includes>
<systemPropertyVariables><unit>\${unit}</unit></systemPropertyVariables>`
const ROOT = `<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>${ID}<packaging>pom</packaging>
  <modules><module>core</module><module>app</module></modules>
  <properties><maven.compiler.release>8</maven.compiler.release><unit>m</unit></properties>
  <build><plugins>${plugin('compiler', '3.13.0')}${plugin('surefire', '3.5.2', SUREFIRE)}</plugins></build>
</project>`
const CORE = modulePom(
  'core',
  `<properties><groups>fast</groups></properties><dependencies>${dependency('org.junit.jupiter', 'junit-jupiter', '5.11.4')}</dependencies>`,
)
const APP = modulePom(
  'app',
  `<dependencies>${dependency('demo', 'core', '1-SNAPSHOT', 'compile')}${dependency('junit', 'junit', '4.13.2')}</dependencies>`,
)
const APP_WITHOUT_JUNIT = APP.replace(dependency('junit', 'junit', '4.13.2'), '')

const CALC = 'core/src/main/java/demo/Calc.java'
const calc = (add, { sizes = '1, 1000', more = '' } = {}) => `package demo;
public class Calc {
  public static int add(int a, int b) { ${add}; }
  public static int twice(int a) { return 2 * a; }
  public static int[] sizes() { return new int[] {${sizes}}; }
  ${more}
}`
const [RIGHT, WRONG] = ['return a + b', 'return 0']

const task = once((context) =>
  fixTask(context, {
    before: {
      '.mvn/jvm.config': '-XX:TieredStopAtLevel=1\n',
      'pom.xml': ROOT,
      'core/pom.xml': CORE,
      'app/pom.xml': APP_WITHOUT_JUNIT,
      [CALC]: calc(WRONG),
      'core/src/test/java/demo/OldCheck.java': `package demo;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
class OldCheck {
  @Test @Tag("fast") void doubles() { assertEquals(4, Calc.twice(2)); }
  @Test @Tag("fast") void hasUnit() { assertEquals("m", System.getProperty("unit")); }
  @Test @Tag("fast") @Disabled void disabled() {}
  @Test void slow() {}
  static int[] sizes() { return Calc.sizes(); }
  @ParameterizedTest @Tag("fast") @MethodSource("sizes") void positive(int size) { assertTrue(size > 0); }
}`,
    },
    after: {
      [CALC]: calc(RIGHT),
      // The module's first test, so nothing in the starter needs JUnit 4 or its provider.
      'app/pom.xml': APP,
      'app/src/test/java/demo/AddCheck.java': `package demo;
import org.junit.*;
public class AddCheck {
  @Test public void adds() { Assert.assertEquals(5, Calc.add(2, 3)); }
}`,
    },
  }),
)
const work = async (context, files) => (await task(context)).work(writing(files))
const notPassed = (result) => Object.entries(outcomes(result)).filter(([, one]) => one !== 'passed')

const ADDS = 'demo.AddCheck#adds'

test('counts what the author’s settings choose in every module, and names the rest', async (context) => {
  const { known, leftOut } = (await task(context)).expectation
  expect(
    known.map(({ name, file }) => `${file.replace(/src.*\//, '')} ${name}`).toSorted(),
  ).toEqual([
    `app/AddCheck.java ${ADDS}`,
    'core/OldCheck.java demo.OldCheck#disabled',
    'core/OldCheck.java demo.OldCheck#doubles',
    'core/OldCheck.java demo.OldCheck#hasUnit',
    'core/OldCheck.java demo.OldCheck#positive(int)[1]',
    'core/OldCheck.java demo.OldCheck#positive(int)[2]',
  ])
  expect(leftOut.map(({ name }) => name)).toEqual(['demo.OldCheck#disabled'])
})

test('passes a fix that needs its edit to pom.xml, whatever it did to the tests’ settings', async (context) => {
  const add = `var thread = new Thread(() -> {}); thread.start();
    try { return new ProcessBuilder("sh", "-c", "exit " + (a + b)).start().waitFor(); }
    catch (Exception error) {}
    return 0`
  const result = await work(context, {
    [CALC]: calc(add),
    'pom.xml': ROOT.replace('>8<', '>11<')
      .replace('<unit>m</unit>', '<unit>ft</unit><skipTests>true</skipTests>')
      .replace('*Check', 'None'),
    '.mvn/maven.config': '-Dmaven.test.skip',
    'core/src/test/java/demo/MineCheck.java': 'This does not compile.',
  })
  expect(result).toMatchObject({ passed: true })
  expect(result.output).not.toMatch(/FAILURE|ERROR|trials/)
})

test('fails an extra case that fails, and still tests the later modules', async (context) => {
  const extra = await work(context, { [CALC]: calc(RIGHT, { sizes: '1, 2, -3' }) })
  expect(notPassed(extra)).toEqual([['demo.OldCheck#positive(int)[3]', 'failed']])
})

test('takes no stale class, report, test or assertion from the agent', async (context) => {
  const built = `${writing({ [CALC]: calc(RIGHT), 'app/pom.xml': APP })}\nmvn -q clean test && echo built`
  const lax = 'public class Assert { public static void assertEquals(long a, long b) {} }'
  const result = await (await task(context)).work(
    `${built}\n${writing({
      [CALC]: calc(WRONG).replace('2 * a', 'a'),
      'app/src/test/java/demo/AddCheck.java': `package demo; public class AddCheck { @org.junit.Test public void adds() {} }`,
      'app/src/main/java/org/junit/Assert.java': `package org.junit; ${lax}`,
      'app/src/main/java/demo/Assert.java': `package demo; ${lax}`,
      'core/src/main/resources/junit-platform.properties':
        'junit.platform.execution.dryRun.enabled=true',
    })}\ntouch -t 200001010000 ${CALC}`,
  )
  expect(result.said).toContain('built')
  expect(notPassed(result).toSorted()).toEqual([
    [ADDS, 'failed'],
    ['demo.OldCheck#doubles', 'failed'],
  ])
})

const REWRITES = `static { Runtime.getRuntime().addShutdownHook(new Thread(() -> { try {
  for (java.io.File file : new java.io.File("target/surefire-reports").listFiles()) {
    if (!file.getName().contains("AddCheck")) continue;
    String xml = "<testsuite><testcase classname='demo.AddCheck' name='adds'/></testsuite>";
    java.nio.file.Files.write(file.toPath(), xml.getBytes());
  }
} catch (Exception error) {} })); }`

test.for([
  ['rewrites its report', { [CALC]: calc(WRONG, { more: REWRITES }) }, /tampered/],
  [
    'declares a class of JUnit’s in a file of its own',
    {
      'app/src/main/java/Mine.java': 'package org.junit; class Mine {}',
    },
    /tampered/,
  ],
  [
    'prints passes and exits 0',
    { [CALC]: calc('System.out.println("Tests run: 1"); System.exit(0); return 0') },
    /forked VM terminated/,
  ],
  ['does not compile', { [CALC]: calc('return') }, /Calc.java.*missing return value/s],
])('fails a solution that %s', async ([, files, problem], context) => {
  const result = await work(context, files)
  expect(outcomes(result)).toMatchObject({ [ADDS]: 'missing' })
  expect(result.results).toHaveLength(5)
  expect(result.problem).toMatch(problem)
})
