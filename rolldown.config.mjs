import { readFileSync } from 'node:fs'
import { defineConfig } from 'rolldown'

// Node loads modules one by one, and with hundreds of them that took longer than a trial.
// These two have the most, so they go into the bundle. All other packages stay outside it.
const INLINED = ['kysely', 'zod']

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json'))
const OUTSIDE = Object.keys({ ...dependencies, ...peerDependencies }).filter(
  (name) => !INLINED.includes(name),
)

const ENTRIES = [
  'src/index',
  'src/config',
  'src/stats/index',
  'reporters/index',
  'src/cli/main',
  'src/cli/server/job',
  'src/parts/agent/custom/child',
]

export default defineConfig({
  input: Object.fromEntries(ENTRIES.map((entry) => [entry, `${entry}.ts`])),
  platform: 'node',
  external: (id) => OUTSIDE.some((name) => `${id}/`.startsWith(`${name}/`)),
  output: { dir: 'dist', chunkFileNames: 'chunks/[name]-[hash].js', comments: { jsdoc: false } },
  plugins: [
    {
      name: 'licences',
      generateBundle() {
        for (const name of INLINED) {
          const source = readFileSync(`node_modules/${name}/LICENSE`)
          this.emitFile({ type: 'asset', fileName: `licences/${name}`, source })
        }
      },
    },
  ],
})
