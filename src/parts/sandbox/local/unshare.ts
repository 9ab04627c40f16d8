import { spawn } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { isWithin } from '../../../base/files/paths.ts'
import { keeperReady } from '../kept.ts'
import { furtherNamespaces, type Namespaces } from './namespaces.ts'
import { type Bind, HOSTNAME, type MountPlan } from './plan.ts'

const DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty']
const DEVICE_LINKS = {
  fd: '/proc/self/fd',
  stdin: '/proc/self/fd/0',
  stdout: '/proc/self/fd/1',
  stderr: '/proc/self/fd/2',
  ptmx: 'pts/ptmx',
}
// Root may write to these without any capability.
const KERNEL_CONTROLS = ['/proc/sys', '/proc/sysrq-trigger', '/proc/irq', '/proc/bus']

// Small images have no `ip`. The other two make its one call, SIOCSIFFLAGS, themselves.
const RAISE_LOOPBACK = `ip link set lo up ||
  perl -e 'socket(S, 2, 2, 0); ioctl(S, 0x8914, $r = pack("a16 s x22", "lo", 1)) or exit 1' ||
  python3 -Ic 'import fcntl, socket, struct
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sh22x", b"lo", 1))'`

// Until the new /proc is mounted, the host's tells our id as the host knows it.
const setUp = (network: boolean) => `set -e
read -r pid _ </proc/self/stat
echo "$pid"
mount --no-mtab --no-canonicalize --all --fstab "$1"
{ ${network ? ':' : RAISE_LOOPBACK}; hostname ${HOSTNAME}; } >/dev/null 2>&1 || true
cd "$2"
shift 2
pivot_root . .
umount --no-mtab --no-canonicalize --lazy .
cd /
unset OLDPWD
exec "$@"`

export function unshare(program: string): Namespaces {
  const hostMounts = readHostMounts()
  return {
    name: 'unshare',
    async start(plan, keeper, env) {
      // One call of mount for the whole table is several times faster than one for each line.
      const fstab = join(dirname(plan.root), 'fstab')
      writeFileSync(fstab, mountTable(plan, hostMounts))
      layOutDevices(join(plan.root, 'dev'))
      const flags = ['--map-root-user', '--mount', ...furtherNamespaces(plan).map((n) => `--${n}`)]
      const command = ['/bin/sh', '-c', setUp(plan.network), 'sh', fstab, plan.root, ...keeper]
      const child = spawn(program, [...flags, '--fork', '--kill-child', ...command], {
        cwd: '/',
        env,
        detached: true,
      })
      return { child, pid: Number.parseInt(await keeperReady(child), 10) }
    },
  }
}

function layOutDevices(dev: string): void {
  for (const name of DEVICES) writeFileSync(join(dev, name), '')
  for (const name of ['pts', 'shm']) mkdirSync(join(dev, name))
  for (const [name, target] of Object.entries(DEVICE_LINKS)) symlinkSync(target, join(dev, name))
}

interface HostMount {
  path: string
  noexec: boolean
}

function readHostMounts(): HostMount[] {
  const lines = readFileSync('/proc/self/mountinfo', 'utf8').trim().split('\n')
  return lines.map((line) => {
    const [, , , , path = '', options = ''] = line.split(' ')
    const plain = path.replace(/\\(\d{3})/g, (_, code) => String.fromCharCode(Number(`0o${code}`)))
    return { path: plain, noexec: options.split(',').includes('noexec') }
  })
}

function mountTable({ root, binds }: MountPlan, hostMounts: HostMount[]): string {
  const line = (from: string, to: string, type: string, options: string) =>
    `${fstabField(from)} ${fstabField(join(root, to))} ${type} ${options} 0 0\n`

  function bindLines({ from, to, writable, overlay }: Bind): string[] {
    if (overlay) {
      const folders = `lowerdir=${overlay.lower},upperdir=${from},workdir=${overlay.work}`
      // Without `volatile`, unmounting waits until the host's whole file system is on disk.
      return [
        line('overlay', to, 'overlay', fstabField(`${folders},userxattr,volatile,nosuid,nodev`)),
      ]
    }
    // The kernel refuses a remount that would drop one of the host's restrictions.
    const noexec = hostMounts.findLast(({ path }) => isWithin(from, path))?.noexec
    const flags = `${writable ? 'rw' : 'ro'},nosuid,nodev${noexec ? ',noexec' : ''}`
    // The flags reach only the top mount, so each one below it is bound again.
    const below = hostMounts
      .filter(({ path }) => path !== from && isWithin(path, from) && existsSync(path))
      .flatMap(({ path }) =>
        bindLines({ from: path, to: join(to, relative(from, path)), writable }),
      )
    return [line(from, to, 'none', `rbind,${flags}`), ...below]
  }

  const locked = 'nosuid,nodev,noexec'
  return [
    ...binds.flatMap(bindLines),
    ...DEVICES.map((name) => `/dev/${name}`)
      .filter(existsSync)
      .map((path) => line(path, path, 'none', 'bind')),
    line('devpts', '/dev/pts', 'devpts', 'newinstance,ptmxmode=0666,nosuid,noexec'),
    line('tmpfs', '/dev/shm', 'tmpfs', 'nosuid,nodev'),
    line('proc', '/proc', 'proc', locked),
    ...KERNEL_CONTROLS.filter(existsSync).map((path) =>
      line(join(root, path), path, 'none', `bind,ro,${locked}`),
    ),
  ].join('')
}

function fstabField(path: string): string {
  const octal = (character: string) => character.charCodeAt(0).toString(8).padStart(3, '0')
  return path.replace(/\/$/, '').replace(/[ \t\n\\]/g, (character) => `\\${octal(character)}`)
}
