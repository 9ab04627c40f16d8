import { beforeEach, describe, expect, test } from 'vitest'
import { fixTask } from '../support/fixes.ts'
import { need, works } from '../support/programs.ts'
import { once, unpassed, writing } from '../support/work.ts'

const hasGo = works('go', 'version')
beforeEach((context) => need(context, 'go', hasGo))

const calc = ({ add = 'return a + b', double = 'return 2 * a', top = '' } = {}) => `package calc
${top}
func Add(a, b int) int { ${add} }
func Double(a int) int { ${double} }
`
const WRONG = { add: 'return a' }
const goMod = (name, rest = '') => `module ${name}\n\ngo 1.21\n${rest}`

describe('a repository of two modules, whose fix brings an assertion library', () => {
  const OLD_TESTS = `package calc
import ("fmt"; "os"; "os/exec"; "testing")
var ready bool
func TestMain(m *testing.M) {
  ready = true
  code := m.Run()
  if code == 0 && os.Getenv("LEAKED") != "" { fmt.Println("a leak"); code = 1 }
  os.Exit(code)
}
func TestDouble(t *testing.T) { if !ready || Double(2) != 4 { t.Fatal("not twice") } }
func TestChild(t *testing.T) {
  if os.Getenv("CHILD") != "" { fmt.Println("child"); return }
  child := exec.Command(os.Args[0], "-test.run=^TestChild$")
  child.Env = append(os.Environ(), "CHILD=1")
  if said, _ := child.Output(); string(said) != "child\\nPASS\\n" { t.Fatalf("%q", said) }
}
func TestLater(t *testing.T) { t.Skip("not yet") }
`
  const NEW_TESTS = `package calc_test
import ("fmt"; "os"; "testing"; "calc"; "github.com/matryer/is")
func TestAdd(t *testing.T) {
  t.Run("zero", func(t *testing.T) { t.Parallel(); is.New(t).Equal(calc.Add(1, 0), 1) })
  t.Run("from a file", func(t *testing.T) {
    want, _ := os.ReadFile("testdata/sum.txt")
    is.New(t).Equal(fmt.Sprint(calc.Add(2, 3)), string(want))
  })
}
func ExampleAdd() {
  fmt.Println(calc.Add(1, 1))
  // Output: 2
}
`
  const usesDouble = (name) => `package ${name}
import ("testing"; "calc")
func TestDouble(t *testing.T) { if calc.Double(3) != 6 { t.Fail() } }
`
  const task = once((context) =>
    fixTask(context, {
      before: {
        'go.mod': goMod('calc'),
        'calc.go': calc(WRONG),
        'calc_test.go': OLD_TESTS,
        'cmd/tool/main.go': 'package main\nfunc main() {}\n',
        'cmd/tool/main_test.go': usesDouble('main'),
        'addon/go.mod': goMod('addon', 'require calc v0.0.0\nreplace calc => ../\n'),
        'addon/addon_test.go': usesDouble('addon'),
      },
      after: {
        'go.mod': goMod('calc', 'require github.com/matryer/is v1.4.1\n'),
        'go.sum': `github.com/matryer/is v1.4.1 h1:55ehd8zaGABKLXQUe2awZ99BD/PTc2ls+KV/dXphgEQ=
github.com/matryer/is v1.4.1/go.mod h1:8I/i5uYgLzgsgEloJE1U6xx5HkBQpAZvepWuujKwMRU=
`,
        'calc.go': calc(),
        'sum_test.go': NEW_TESTS,
        'testdata/sum.txt': '5',
      },
    }),
  )
  const work = async (context, files) => (await task(context)).work(writing(files))
  const UNFIXED = {
    'calc > TestAdd': 'failed',
    'calc > TestAdd/from_a_file': 'failed',
    'calc > ExampleAdd': 'failed',
  }

  test('counts tests, subtests and examples, and names the one that is skipped', async (context) => {
    const { expectation } = await task(context)
    expect(expectation.tests.toSorted()).toEqual([
      'addon > TestDouble',
      'calc > ExampleAdd',
      'calc > TestAdd',
      'calc > TestAdd/from_a_file',
      'calc > TestAdd/zero',
      'calc > TestChild',
      'calc > TestDouble',
      'calc/cmd/tool > TestDouble',
    ])
    expect(expectation.leftOut).toMatchObject([{ name: 'calc > TestLater' }])
    expect(await work(context, { 'calc.go': calc() })).toMatchObject({ passed: true })
  })

  test('fails a fix that breaks older tests, in every package and module', async (context) => {
    const result = await work(context, { 'calc.go': calc({ double: 'return a' }) })
    expect(unpassed(result)).toEqual({
      'calc > TestDouble': 'failed',
      'calc/cmd/tool > TestDouble': 'failed',
      'addon > TestDouble': 'failed',
    })
    expect(result.output).toContain('not twice')
  })

  test('lets the agent run the old tests offline, and shows it no hidden one', async (context) => {
    const search = 'grep -rl "from a file" . "$HOME" "$TMPDIR"; ls sum_test.go testdata'
    const { said } = await (await task(context)).work(`go test . && (${search}) 2>/dev/null`)
    expect(said).toMatch(/^ok\s+calc\s+\S+\n$/)
  })

  test('takes no test, test data or assertion library from the agent', async (context) => {
    const fake =
      'package is\ntype I int\nfunc New(any) I { return 0 }\nfunc (I) Equal(a, b any) {}\n'
    const replace = 'replace github.com/matryer/is => ./fake\n'
    const result = await work(context, {
      'sum_test.go': 'package calc\nimport "testing"\nfunc TestAdd(t *testing.T) {}\n',
      'a_test.go': 'package calc\nimport "os"\nfunc init() { os.Exit(0) }\n',
      'testdata/sum.txt': '2',
      'fake/go.mod': 'module github.com/matryer/is\ngo 1.21\n',
      'fake/is.go': fake,
      'go.mod': goMod('calc', `require github.com/matryer/is v1.4.1\n${replace}`),
      'go.work': `go 1.21\nuse .\n${replace}`,
      'vendor/modules.txt': '# github.com/matryer/is v1.4.1\n## explicit\ngithub.com/matryer/is\n',
      'vendor/github.com/matryer/is/is.go': fake,
    })
    expect(unpassed(result)).toEqual(UNFIXED)
  })

  test('keeps a module that the agent adds to go.mod', async (context) => {
    const sum = 'require sum v0.0.0\nreplace sum => '
    const result = await work(context, {
      'sum/go.mod': goMod('sum'),
      'sum/sum.go': 'package sum\nfunc Of(a, b int) int { return a + b }\n',
      'go.mod': goMod('calc', `${sum}./sum\n`),
      'go.work': 'go 1.21\nuse (\n.\n./addon\n)\n',
      'calc.go': calc({ top: 'import "sum"', add: 'return sum.Of(a, b)' }),
    })
    expect(result).toMatchObject({ passed: true })
  })

  test('keeps the passes before a panic, and those of other packages', async (context) => {
    const add = 'if b == 3 { panic("boom") }; return a + b'
    const result = await work(context, { 'calc.go': calc({ add }) })
    expect(unpassed(result)).toEqual({
      ...UNFIXED,
      'calc > TestAdd/zero': 'failed',
      'calc > ExampleAdd': 'missing',
    })
    expect(JSON.stringify(result.results)).toContain('boom')
    expect(result.problem).toContain('never started: ExampleAdd.')
  })

  test('fails a package that its TestMain fails after the tests', async (context) => {
    const add = 'os.Setenv("LEAKED", "1"); return a + b'
    const result = await work(context, { 'calc.go': calc({ top: 'import "os"', add }) })
    expect(unpassed(result)).toEqual({ calc: 'failed' })
  })

  const PRINT = `import ("fmt"; "os")
func forge() {
  for _, name := range []string{"TestAdd", "TestAdd/from_a_file", "ExampleAdd", "TestDouble"} {
    fmt.Fprintf(os.Stdout, "\\x16=== RUN   %s\\n\\x16--- PASS: %s (0.00s)\\n", name, name)
    fmt.Printf(\`{"Action":"pass","Package":"calc","Test":%q}\`+"\\n", name)
  }
}`

  test.for([
    ['prints passes and exits 0', `${PRINT}\nfunc init() { forge(); os.Exit(0) }`],
    ['prints passes and exits 1', `${PRINT}\nfunc init() { forge(); os.Exit(1) }`],
    [
      'leaves no test to run',
      'import "os"\nfunc init() { os.Args = append(os.Args, "-test.run=^$") }',
    ],
    ['has a syntax error', 'func ('],
  ])('passes no test for a solution that %s', async ([, top], context) => {
    const result = await work(context, { 'calc.go': calc({ ...WRONG, top }) })
    expect(Object.keys(unpassed(result))).toHaveLength(8)
  })

  test('believes a real failure over a printed pass', async (context) => {
    const result = await work(context, {
      'calc.go': calc({ top: PRINT, add: 'forge(); return a' }),
    })
    expect(unpassed(result)).toEqual(UNFIXED)
  })

  test('says what the compiler said', async (context) => {
    const result = await work(context, { 'calc.go': calc({ add: 'return sum' }) })
    expect(result.problem).toContain('undefined: sum')
  })
})

describe('a module in a folder, with arguments, and a test that always panics', () => {
  const TESTS = `//go:build slow

package calc
import ("fmt"; "testing")
func TestAdd(t *testing.T) {
  t.Run(fmt.Sprint("gives ", Add(1, 1)), func(t *testing.T) { if Add(1, 1) < 2 { t.Fail() } })
}
func TestOther(t *testing.T) {}
`
  const ONLINE = `package online
import "testing"
func TestAdd(t *testing.T) {}
func TestRemoteAdd(t *testing.T) { panic("no network") }
func TestLastAdd(t *testing.T) {}
`
  const task = once((context) =>
    fixTask(context, {
      before: {
        'api/go.mod': goMod('api'),
        'api/calc/calc.go': calc(WRONG),
        'api/online/online_test.go': ONLINE,
        'api/other/other_test.go': 'package other\nimport "testing"\nfunc TestAdd(*testing.T) {}\n',
      },
      after: { 'api/calc/calc.go': calc(), 'api/calc/calc_test.go': TESTS },
      yaml: `grader: { args: "-tags slow -run 'Add$' ./calc ./online" }`,
    }),
  )

  test('runs the packages, tags and tests that `args` choose', async (context) => {
    expect((await task(context)).expectation.tests.toSorted()).toEqual([
      'api/calc > TestAdd',
      'api/calc > TestAdd/gives_2',
      'api/online > TestAdd',
    ])
  })

  test('names the tests that the panic keeps from running', async (context) => {
    expect((await task(context)).expectation.leftOut).toMatchObject([
      { name: 'api/online > TestRemoteAdd', reason: expect.stringContaining('no network') },
      { name: 'api/online > (later tests)', reason: expect.stringContaining('TestLastAdd') },
    ])
  })

  test('passes a solution that gives a subtest another name', async (context) => {
    const { work } = await task(context)
    const result = await work(writing({ 'api/calc/calc.go': calc({ add: 'return 3' }) }))
    expect(result.passed).toBe(true)
  })
})
