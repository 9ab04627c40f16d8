import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, existsSync, mkdirSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { treeOf } from '../../../src/base/files/tree.ts'
import { namespaceAdvice } from '../../../src/parts/sandbox/local/advice.ts'
import { findRuntimes } from '../../../src/parts/sandbox/runtimes.ts'
import { folder, repository, writeFiles } from '../../support/folders.ts'
import { need, works } from '../../support/programs.ts'
import { open, provider } from '../../support/sandboxes.ts'

describe.for(['unshare', 'bwrap'])('the local sandbox on %s', (way) => {
  const start = (context, contents) => open(provider(context, way), contents)

  test('shows no host file, and no host process', async (context) => {
    const secret = join(folder({ secret: 'x' }), 'secret')
    const sandbox = await start(context)
    for (const path of [secret, join(repository, 'package.json'), '/etc/shadow', '/var']) {
      expect((await sandbox.exec({ run: `test -e ${path}` })).code, path).toBe(1)
    }
    const { stdout } = await sandbox.exec({ run: 'cd /proc; echo [0-9]*' })
    expect(stdout.trim().split(' ')).toHaveLength(2)
  })

  test('hides a project that lies inside a folder which it shows', async (context) => {
    const shown = folder({ 'tool.txt': 'tool', 'app/tasks/hidden.py': 'x', 'other/task/a': 'x' })
    const sandboxes = provider(context, way, { root: join(shown, 'app') })
    const sandbox = await open(sandboxes, { mounts: [shown], hide: [join(shown, 'other/task')] })
    const { stdout } = await sandbox.exec({ run: `find ${shown} -type f` })
    expect(stdout).toBe(`${shown}/tool.txt\n`)
  })

  test('lets nothing be written but the workspace, HOME and /tmp', async (context) => {
    const shown = folder({ 'a b/file': 'x' })
    const workspace = treeOf({ 'hidden/test': 'x' })
    const mounts = [join(shown, 'a b')]
    const sandbox = await start(context, { workspace, readOnly: ['hidden'], mounts })
    const places = ['/', '/usr', '/etc', 'hidden', sandbox.support, '/proc/sys/kernel/hostname']
    const writable = await sandbox.exec({
      run: `for path in ${places.join(' ')} . ~ /tmp; do [ -w $path ] && echo $path; done`,
    })
    expect(writable.stdout).toBe('.\n/home/agent\n/tmp\n')
    await sandbox.exec({ run: `mount -o remount,bind,rw "${mounts[0]}"; touch "${mounts[0]}/new"` })
    expect(existsSync(join(mounts[0], 'new'))).toBe(false)
    const { stdout } = await sandbox.exec({ run: 'grep CapEff /proc/self/status' })
    expect(stdout).toMatch(/\s0+\n/)
  })

  test('has a loopback of its own, and does not reach the host’s', async (context) => {
    const server = createServer().listen(0, '127.0.0.1')
    await once(server, 'listening')
    onTestFinished(() => void server.close())
    const { port } = server.address()
    const connect = `net.connect(${port}, 'localhost').on('connect', () => process.exit(0))`
    const sandbox = await start(context)
    expect((await sandbox.exec({ run: `node -e "${connect}"` })).stderr).toContain('ECONNREFUSED')
    const own = `node -e "net.createServer().listen(${port}, '127.0.0.1', () => ${connect})"`
    expect((await sandbox.exec({ run: own })).code).toBe(0)
    const devices = await sandbox.exec({ run: 'ip -o addr 2>/dev/null; cat /proc/net/route' })
    expect(devices.stdout).not.toMatch(/eth|ens|enp/)
  })

  test('outlives an agent that kills all it can', async (context) => {
    const sandbox = await start(context)
    await sandbox.exec({ run: 'kill -9 -1; kill 1; kill -INT 1; kill -9 1; kill -9 0' })
    expect((await sandbox.exec({ run: 'echo alive' })).stdout).toBe('alive\n')
  })

  test('runs a virtualenv inside the project, and shows nothing else of it', async (context) => {
    need(context, 'python3', works('python3', '-c', 'import venv'))
    const root = folder({ 'secret.txt': 'x' })
    execFileSync('python3', ['-m', 'venv', '--without-pip', root])
    const python = join(root, 'bin/python3')
    const where = 'import site; print(site.getsitepackages()[0], end="")'
    writeFiles(execFileSync(python, ['-c', where], { encoding: 'utf8' }), { 'mine.py': 'X = 7' })
    const runtimes = await findRuntimes(root, { PATH: join(root, 'bin') })
    const sandbox = await open(provider(context, way, { root, runtimes }))
    const run = `python -c 'import mine, sqlite3; print(mine.X)'; cat ${root}/secret.txt`
    expect(await sandbox.exec({ run })).toMatchObject({ code: 1, stdout: '7\n' })
  })

  test('takes a program from the home folder without its neighbours', async (context) => {
    const home = folder({ '.local/bin/private': 'x', '.local/lib/private': 'x' })
    mkdirSync(join(home, '.nvm/v1/bin'), { recursive: true })
    vi.stubEnv('HOME', home)
    onTestFinished(() => void vi.unstubAllEnvs())
    for (const node of [join(home, '.local/bin/node'), join(home, '.nvm/v1/bin/node')]) {
      copyFileSync('/bin/ls', node)
      const sandbox = await open(provider(context, way, { runtimes: { node, python: null } }))
      const { stdout } = await sandbox.exec({ run: `node -d /usr; find ${home} -type f` })
      expect(stdout).toBe(`/usr\n${node}\n`)
    }
  })
})

test('names the one setting that blocks user namespaces on Ubuntu 24.04', () => {
  const advice = namespaceAdvice((setting) => (setting.includes('apparmor') ? '1' : '63000'))
  expect(advice).toContain('sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0')
  expect(advice).not.toContain('max_user_namespaces')
})

test('shows the certificates offline too, and no private key', async (context) => {
  const sandbox = await open(provider(context, 'unshare'))
  expect((await sandbox.exec({ run: 'ls -d /etc/ssl/certs /etc/ssl/private' })).stdout).toBe(
    '/etc/ssl/certs\n',
  )
})
