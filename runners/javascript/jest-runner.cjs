// Wraps Jest's `testRunner`, to declare the canary after each test file has loaded.
const { failCanary, watchSnapshotMatchers } = require('./assertions.cjs')
const { job } = require('./results.cjs')

/** Lets the canary pass `.only` and a name filter. */
function keepCanaryAwake(environment) {
  const own = environment.handleTestEvent?.bind(environment)
  environment.handleTestEvent = (event, state) => {
    if (event.name === 'run_start') {
      const { rootDescribeBlock, hasFocusedTests, testNamePattern: pattern } = state
      for (const test of rootDescribeBlock.children) {
        if (test.name === job.canary && hasFocusedTests) test.mode = 'only'
      }
      if (pattern) state.testNamePattern = new RegExp(`${pattern.source}|${job.canary}`, 'i')
    }
    return own?.(event, state)
  }
}

function declareCanary({ global }, runtime, testPath, snapshotMatchersChanged) {
  const load = (name) => {
    try {
      return runtime.requireModuleOrMock(testPath, name)
    } catch {
      return undefined
    }
  }
  const imported = load('@jest/globals')
  function canary() {
    const libraries = [
      ['expect', global.expect],
      ['expect', imported?.expect],
      ...(job.libraries.includes('chai') ? [['chai', load('chai')]] : []),
    ]
    failCanary(libraries, snapshotMatchersChanged())
  }
  // The solution may have replaced the globals.
  for (const declare of new Set([imported?.test, global.test, global.it])) {
    if (typeof declare === 'function') declare(job.canary, canary)
  }
}

/** `runners` pairs each project's id with the path of its own test runner. */
module.exports = (runners) => (globalConfig, config, environment, runtime, testPath, send) => {
  // Jest 24 and older can't import modules.
  const methods = ['requireModule', 'unstable_importModule'].filter((name) => name in runtime)
  for (const method of methods) {
    const load = runtime[method].bind(runtime)
    runtime[method] = (path, ...rest) => {
      if (path !== testPath || rest[0]) return load(path, ...rest)
      const changed = watchSnapshotMatchers(environment.global)
      const declare = () => declareCanary(environment, runtime, testPath, changed)
      const loaded = load(path, ...rest)
      return method === 'requireModule' ? declare() : loaded.then(declare)
    }
  }
  keepCanaryAwake(environment)
  const [, path] = runners.find(([id]) => id === (config.id ?? config.name)) ?? runners[0]
  const runner = require(path)
  return (runner.default ?? runner)(globalConfig, config, environment, runtime, testPath, send)
}
