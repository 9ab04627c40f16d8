import { readFileSync } from 'node:fs'

const BLOCKS = [
  {
    setting: 'kernel.apparmor_restrict_unprivileged_userns',
    blocked: '1',
    open: '0',
    where: 'Ubuntu 24.04 and later',
  },
  { setting: 'kernel.unprivileged_userns_clone', blocked: '0', open: '1', where: 'older Debian' },
  { setting: 'user.max_user_namespaces', blocked: '0', open: '15000', where: 'hardened systems' },
]

const IN_A_CONTAINER =
  'In a container, start it with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined.'

/** How to allow user namespaces on this machine. */
export function namespaceAdvice(read: (setting: string) => string | null = readSetting): string {
  const command = (block: (typeof BLOCKS)[number]) =>
    `  sudo sysctl -w ${block.setting}=${block.open}`
  const found = BLOCKS.filter(({ setting, blocked }) => read(setting) === blocked)
  if (found.length > 0) {
    return [
      'This machine blocks user namespaces. Allow them with:',
      ...found.map(command),
      'To keep that after a reboot, put the setting in /etc/sysctl.d/60-userns.conf.',
    ].join('\n')
  }
  return [
    'It needs user namespaces. Where they are blocked, allow them with:',
    ...BLOCKS.map((block) => `${command(block)}  # ${block.where}`),
    IN_A_CONTAINER,
  ].join('\n')
}

function readSetting(setting: string): string | null {
  try {
    return readFileSync(`/proc/sys/${setting.replace('.', '/')}`, 'utf8').trim()
  } catch {
    return null
  }
}
