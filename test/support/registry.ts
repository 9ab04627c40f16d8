import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { onTestFinished } from 'vitest'
import { readTree } from '../../src/base/files/disk.ts'
import { Intake } from '../../src/base/files/intake.ts'
import { packTree } from '../../src/base/files/tar.ts'
import { replaceFolder, treeOf } from '../../src/base/files/tree.ts'
import { repository } from './folders.ts'

/** The files of each package that this repository has installed under a name. */
export function installedPackages(name) {
  const { packages } = JSON.parse(readFileSync(join(repository, 'package-lock.json'), 'utf8'))
  return Object.keys(packages)
    .filter((path) => path.endsWith(`node_modules/${name}`) && existsSync(join(repository, path)))
    .map((path) =>
      readTree(join(repository, path), { intake: new Intake({ skip: ['node_modules'] }) }),
    )
}

async function release(tree) {
  const archive = await buffer(packTree(replaceFolder(new Map(), 'package', tree)))
  const bytes = gzipSync(archive, { level: 1 })
  const integrity = `sha512-${createHash('sha512').update(bytes).digest('base64')}`
  return { bytes, integrity, manifest: JSON.parse(tree.get('package.json').bytes) }
}

/** An npm registry on loopback. `packages` gives files by name, or is `installedPackages`. */
export async function startRegistry(packages) {
  const downloads = []
  const releases = new Map()
  const treesOf = (name) =>
    typeof packages === 'function' ? packages(name) : packages[name] ? [treeOf(packages[name])] : []

  const server = createServer(async (request, response) => {
    const [name, file] = decodeURIComponent(request.url.slice(1)).split('/-/')
    if (!releases.has(name)) releases.set(name, Promise.all(treesOf(name).map(release)))
    const all = await releases.get(name)
    if (all.length === 0) return response.writeHead(404).end('{}')
    if (file) {
      downloads.push(name)
      return response.end(all.find(({ manifest }) => file === `${manifest.version}.tgz`).bytes)
    }
    const versions = all.map(({ integrity, manifest }) => {
      const dist = { tarball: `${url}/${name}/-/${manifest.version}.tgz`, integrity }
      return [manifest.version, { ...manifest, dist }]
    })
    const tags = { latest: versions[0][0] }
    response.end(
      JSON.stringify({ name, 'dist-tags': tags, versions: Object.fromEntries(versions) }),
    )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}`
  onTestFinished(() => void server.close())
  return { env: { npm_config_registry: url }, downloads }
}

/** A task whose starter and hidden tests need a package, and the registry that has it. */
export async function taskWithPackage(name = 'tasks/shout') {
  const registry = await startRegistry({
    loud: {
      'package.json': '{ "name": "loud", "version": "1.0.0" }',
      'index.js': 'module.exports = (text) => text.toUpperCase()\n',
    },
  })
  const manifest = { name: 'shout', dependencies: { loud: '1.0.0' } }
  const lock = {
    lockfileVersion: 3,
    packages: { '': manifest, 'node_modules/loud': { version: '1.0.0' } },
  }
  const files = {
    [`${name}/task.yaml`]: 'setup: npm ci\n',
    [`${name}/spec.md`]: 'Make shout.js shout.\n',
    [`${name}/workspace/package.json`]: JSON.stringify(manifest),
    [`${name}/workspace/package-lock.json`]: JSON.stringify(lock),
    [`${name}/solution/shout.js`]: "module.exports = require('loud')\n",
    [`${name}/hidden/shout.test.js`]: `require('node:test')('shouts', () => {
  require('node:assert').equal(require('../shout.js')('a'), 'A')
})`,
  }
  return { ...registry, files, solve: `echo "module.exports = require('loud')" > shout.js` }
}
