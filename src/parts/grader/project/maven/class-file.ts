// Writes the canary as a compiled class. As source it would have to suit the project's test
// framework, linters and compiler options. The JVM ignores an annotation whose class it lacks, so
// one class file suits JUnit 4, JUnit 5 and TestNG. The format is in chapter 4 of the JVM's spec.

const JAVA_5 = 49
const [PUBLIC, SUPER] = [0x01, 0x20]
const [UTF8, CLASS, METHOD, NAME_AND_TYPE] = [1, 7, 10, 12]
const [ALOAD_0, DUP, RETURN, INVOKESPECIAL, NEW, ATHROW] = [0x2a, 0x59, 0xb1, 0xb7, 0xbb, 0xbf]

type Bytes = number[]

const u2 = (value: number) => [value >> 8, value & 0xff]
const u4 = (value: number) => [0, 0, ...u2(value)]
const list = (...items: Bytes[]) => [...u2(items.length), ...items.flat()]
const typeOf = (name: string) => `L${name.replaceAll('.', '/')};`

/**
 * A class whose one test, if it is given a name, throws. The test is in the tag, category and group
 * that have the name of the class.
 */
export function classFile(name: string, failingTest?: string): Buffer {
  const pool: Bytes[] = []
  const constant = (...bytes: Bytes) => u2(pool.push(bytes))
  const text = (value: string) => constant(UTF8, ...u2(value.length), ...Buffer.from(value))
  const classOf = (value: string) => constant(CLASS, ...text(value.replaceAll('.', '/')))
  const attribute = (key: string, body: Bytes) => [...text(key), ...u4(body.length), ...body]
  const construct = (type: string) => {
    const signature = constant(NAME_AND_TYPE, ...text('<init>'), ...text('()V'))
    return [INVOKESPECIAL, ...constant(METHOD, ...classOf(type), ...signature)]
  }
  const method = (key: string, code: Bytes, ...attributes: Bytes[]) => {
    const [stack, locals] = [u2(2), u2(1)]
    const body = [...stack, ...locals, ...u4(code.length), ...code, ...list(), ...list()]
    const all = list(attribute('Code', body), ...attributes)
    return [...u2(PUBLIC), ...text(key), ...text('()V'), ...all]
  }
  const value = (kind: 's' | 'c' | '[', bytes: Bytes) => [kind.charCodeAt(0), ...bytes]
  const annotation = (type: string, values: Record<string, Bytes> = {}) => [
    ...text(typeOf(type)),
    ...list(...Object.entries(values).map(([key, bytes]) => [...text(key), ...bytes])),
  ]

  const methods = [method('<init>', [ALOAD_0, ...construct('java.lang.Object'), RETURN])]
  if (failingTest) {
    const annotations = list(
      annotation('org.junit.Test'),
      annotation('org.junit.experimental.categories.Category', {
        value: value('[', list(value('c', text(typeOf(name))))),
      }),
      annotation('org.junit.jupiter.api.Test'),
      annotation('org.junit.jupiter.api.Tag', { value: value('s', text(name)) }),
      annotation('org.testng.annotations.Test', {
        groups: value('[', list(value('s', text(name)))),
      }),
    )
    const error = 'java.lang.AssertionError'
    const code = [NEW, ...classOf(error), DUP, ...construct(error), ATHROW]
    methods.push(method(failingTest, code, attribute('RuntimeVisibleAnnotations', annotations)))
  }
  const [interfaces, fields, attributes] = [list(), list(), list()]
  const names = [...classOf(name), ...classOf('java.lang.Object')]
  return Buffer.from([
    ...[0xca, 0xfe, 0xba, 0xbe, ...u2(0), ...u2(JAVA_5)],
    ...[...u2(pool.length + 1), ...pool.flat()],
    ...[...u2(PUBLIC | SUPER), ...names, ...interfaces, ...fields],
    ...[...list(...methods), ...attributes],
  ])
}
