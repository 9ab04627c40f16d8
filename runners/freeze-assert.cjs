const assert = require('node:assert')

// The solution shares these objects with the hidden tests.
Object.freeze(assert)
Object.freeze(assert.strict)
