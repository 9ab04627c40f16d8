import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { writeTree } from '../../../base/files/disk.ts'
import { isFolder, isWithin } from '../../../base/files/paths.ts'
import { type Tree, treeOf } from '../../../base/files/tree.ts'
import type { SandboxContents } from '../sandbox.ts'
import type { SystemView } from './system.ts'

export interface Bind {
  from: string
  to: string
  writable: boolean
  /** Makes it an overlay mount, in which `from` takes the changes to `lower`. */
  overlay?: { lower: string; work: string }
}

/** A sandbox's whole file system but /proc and /dev: bind mounts in order, the root first. */
export interface MountPlan {
  root: string
  binds: Bind[]
  /** It shares the host's network, instead of having one of its own. */
  network: boolean
}

/** Paths inside the sandbox. */
export const INSIDE = {
  workspace: '/workspace',
  home: '/home/agent',
  tmp: '/tmp',
  support: '/run/trials/support',
  launchers: '/run/trials/bin',
}

export const HOSTNAME = 'sandbox'

const NETWORK_FILES = ['/etc/resolv.conf', '/etc/nsswitch.conf']
// Some programs won't start without these, even offline. The folders' private keys stay out.
const CERTIFICATES = [
  '/etc/ssl/certs',
  '/etc/ssl/cert.pem',
  '/etc/ssl/openssl.cnf',
  '/etc/pki/tls/certs',
  '/etc/pki/ca-trust/extracted',
  '/etc/ca-certificates/extracted',
]

function etc(network: boolean): Tree {
  const known = network && existsSync('/etc/hosts') ? readFileSync('/etc/hosts', 'utf8') : ''
  return treeOf({
    passwd: `agent:x:0:0::${INSIDE.home}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
    group: 'agent:x:0:\nnogroup:x:65534:\n',
    hosts: `127.0.0.1 localhost ${HOSTNAME}\n::1 localhost\n${known}`,
  })
}

/** Says what is mounted where, and makes the mount points. The workspace and HOME stay empty. */
export function planMounts(
  scratch: string,
  system: SystemView,
  launchers: Tree,
  contents: SandboxContents,
  overlays: boolean,
): MountPlan {
  const root = join(scratch, 'root')
  const own = (to: string, writable: boolean): Bind => ({ from: join(root, to), to, writable })
  function layered(name: 'workspace' | 'home'): Bind {
    const folder = contents.layers?.[name]?.folder
    if (!overlays || !folder) return own(INSIDE[name], true)
    const at = (part: string) => join(scratch, `${name}-${part}`)
    // A mount's options can't hold every character of a project's path.
    symlinkSync(folder, at('lower'))
    for (const part of ['upper', 'work']) mkdirSync(at(part))
    const overlay = { lower: at('lower'), work: at('work') }
    return { from: at('upper'), to: INSIDE[name], writable: true, overlay }
  }
  const workspace = layered('workspace')
  writeTree(join(root, INSIDE.support), contents.support ?? new Map())
  writeTree(join(root, INSIDE.launchers), launchers)
  const { network = false } = contents
  writeTree(join(root, 'etc'), etc(network))
  for (const path of [INSIDE.workspace, INSIDE.home, INSIDE.tmp, '/proc', '/dev']) {
    mkdirSync(join(root, path), { recursive: true })
  }

  const online = [...CERTIFICATES, ...(network ? NETWORK_FILES : [])].filter(existsSync)
  const shown = [...new Set([...system.paths, ...online, ...(contents.mounts ?? [])])].map(
    (to): Bind => ({ from: realpathSync(to), to, writable: false }),
  )
  const binds = [
    own('/', false),
    workspace,
    layered('home'),
    own(INSIDE.tmp, true),
    ...(contents.readOnly ?? []).map((folder) => {
      const from = join(workspace.from, folder)
      mkdirSync(from, { recursive: true })
      return { from, to: join(INSIDE.workspace, folder), writable: false }
    }),
    ...shown,
    ...covers(scratch, shown, contents.hide ?? []),
  ].sort((a, b) => a.to.length - b.to.length)

  /** Where to make `path`, unless the host's own folders already provide it. */
  function backing(path: string): string | undefined {
    const parent = binds.findLast(({ to }) => to !== path && isWithin(path, to))
    if (!parent || !isWithin(parent.from, scratch)) return undefined
    const place = join(parent.from, relative(parent.to, path))
    mkdirSync(dirname(place), { recursive: true })
    return existsSync(place) ? undefined : place
  }
  for (const { from, to } of binds) {
    const place = backing(to)
    if (place && isFolder(from)) mkdirSync(place)
    else if (place) writeFileSync(place, '')
  }
  for (const [path, target] of system.links) {
    const place = backing(path)
    if (place) symlinkSync(target, place)
  }
  return { root, binds, network }
}

/** Empty folders over what must not be seen, such as a project in /usr/src/app. */
function covers(scratch: string, shown: Bind[], hide: string[]): Bind[] {
  const hidden = hide.filter(isFolder).map((path) => realpathSync(path))
  const places = shown.flatMap(({ from, to }) =>
    hidden
      .filter((path) => path !== from && isWithin(path, from))
      .map((path) => join(to, relative(from, path))),
  )
  return [...new Set(places)].map((to, index) => {
    const from = join(scratch, `cover-${index}`)
    mkdirSync(from)
    return { from, to, writable: false }
  })
}
