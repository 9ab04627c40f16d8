// Exercism's Java track, run by javac and JUnit's console launcher. Gradle would take ten times as long.

import { posix } from 'node:path'
import { editTexts, textAt, treeOf } from '../../../base/files/tree.ts'
import type { Track } from './track.ts'

const JUNIT = '1.10.0'
const DEPENDENCY =
  /^\s*\w*(?:[iI]mplementation|[cC]ompileOnly|[rR]untimeOnly)\s*\(?\s*['"]([\w.-]+):([\w.-]+):([\w.-]+)['"]/gm
const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC']

// The libraries are in HOME, of which no change reaches the grader, and they come first on the path.
const RUN = `out=$(mktemp -d) && mkdir "$out/classes" &&
echo "class Canary { @org.junit.jupiter.api.Test void $TRIAL_CANARY() { throw new AssertionError(); } }" > "$out/Canary.java" &&
find src/main/java hidden -name '*.java' | sed 's/.*/"&"/' > "$out/sources" &&
javac ${QUICK_START.map((flag) => `-J${flag}`).join(' ')} -proc:none -encoding UTF-8 -cp "$HOME/lib/*" -d "$out/classes" "$out/Canary.java" "@$out/sources" &&
tests=$(cd hidden/src/test/java && find . -name '*.java' | sed 's|^./||; s|.java$||; y|/|.|; s|^|--select-class=|') &&
java ${QUICK_START.join(' ')} -Dfile.encoding=UTF-8 -cp "$HOME/lib/*:$out/classes" org.junit.platform.console.ConsoleLauncher execute \
  --disable-banner --details=summary --reports-dir="$out" --select-class=Canary $tests
cp "$out/TEST-junit-jupiter.xml" results.xml`

export const java: Track = {
  isTest: (path) => path.startsWith('src/test/'),
  placeOf: (example, files) =>
    files.find((file) => posix.basename(file) === posix.basename(example)) ??
    `src/main/java/${example.replace(/^.*?\/java\/|^\.meta\//, '')}`,
  open({ starter, tests }) {
    const hidden = editTexts(tests, (source) => source.replace(/@Disabled\b(\s*\("[^"]*"\))?/g, ''))
    const run =
      'mvn -B -q dependency:copy-dependencies -DoutputDirectory="$HOME/lib" && rm -rf "$HOME/.m2"'
    const libraries = treeOf({ 'pom.xml': pomFor(textAt(starter, 'build.gradle') ?? '') })
    return {
      grading: { grader: { run: RUN, report: 'results.xml' }, hidden },
      setup: { run, secrets: [], inferred: true, starter: libraries },
      tools: ['mvn'],
    }
  },
}

function pomFor(gradle: string): string {
  const declared = [...gradle.matchAll(DEPENDENCY)]
    .map(([, ...parts]) => parts)
    // The launcher holds JUnit itself.
    .filter(([group]) => !group?.startsWith('org.junit'))
  const dependencies = [
    ['org.junit.platform', 'junit-platform-console-standalone', JUNIT],
    ...declared,
  ].map(
    ([group, artifact, version]) =>
      `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`,
  )
  return `<project><modelVersion>4.0.0</modelVersion><groupId>exercise</groupId><artifactId>libraries</artifactId><version>1</version><dependencies>${dependencies.join('')}</dependencies></project>\n`
}
