// What we know of the common package managers, beyond how to find them.

interface KnownTool {
  install: string
  /** Shell assignments that keep its files in HOME, where the setup's downloads are. */
  env?: string
  /** Shell assignments that make it use those downloads without asking the network first. */
  offline?: string
  offlineFlag?: string
  versionFlag?: string
}

const KNOWN: Record<string, KnownTool> = {
  pnpm: {
    install: 'npm install -g pnpm',
    // Left to itself, it puts its store in the workspace, which is a file system of its own.
    env: 'npm_config_store_dir="$HOME/.pnpm-store" pnpm_config_store_dir="$HOME/.pnpm-store"',
    offline: 'npm_config_offline=true pnpm_config_offline=true',
  },
  yarn: { install: 'npm install -g yarn', offline: 'YARN_ENABLE_OFFLINE_MODE=true' },
  bun: { install: 'npm install -g bun' },
  uv: { install: 'pipx install uv', env: 'UV_LINK_MODE=copy', offline: 'UV_OFFLINE=1' },
  poetry: { install: 'pipx install poetry', env: 'POETRY_VIRTUALENVS_IN_PROJECT=true' },
  pdm: { install: 'pipx install pdm' },
  cargo: {
    install: 'rustup toolchain install stable',
    env: 'CARGO_HOME="$HOME/.cargo"',
    offline: 'CARGO_NET_OFFLINE=true',
  },
  go: {
    install: 'apt install golang',
    env: 'GOPATH="$HOME/go"',
    offline: 'GOPROXY=off',
    versionFlag: 'version',
  },
  mvn: {
    install: 'apt install maven',
    // Java takes the user's home from the system's accounts, and not from HOME.
    env: 'MAVEN_OPTS="-Duser.home=$HOME $MAVEN_OPTS"',
    offlineFlag: '--offline',
  },
}

const NAMED = new RegExp(`(?<![\\w./-])(${Object.keys(KNOWN).join('|')})(?= |$)`, 'gm')

/** The package managers that a shell line calls. */
export const toolsNamedIn = (line: string): string[] => line.match(NAMED) ?? []

export const knownTool = (name: string): Partial<KnownTool> =>
  Object.hasOwn(KNOWN, name) ? (KNOWN[name] as KnownTool) : {}

export function installAdvice(name: string): string {
  const { install } = knownTool(name === 'rustc' ? 'cargo' : name)
  return install
    ? `Install it, such as with "${install}".`
    : 'Install it, or take it out of "tools".'
}
