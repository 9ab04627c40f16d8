// Makes the setup that downloads a Go project's modules and fills the build cache.
import { quote } from '../../../../base/shell.ts'
import { enter, inFolder } from '../folders.ts'
import type { Project } from '../test-runner.ts'
import type { Invocation } from './command.ts'
import { moduleFolders, workspaceSwitch } from './layout.ts'
import { addedRequirements, providerOf } from './test-dependencies.ts'

export function goInstall(project: Project, invocations: Invocation[]): string {
  const existing = moduleFolders(project.starter)
  const steps = invocations.flatMap((invocation) => [
    ...(existing.includes(invocation.module.folder) ? [prepareModule(project, invocation)] : []),
    ...downloadAdded(project, invocation),
  ])
  // Every test binary needs the packages that those of `errors` need.
  return [...steps, '{ go test -exec=true errors >/dev/null 2>&1 || true; }'].join(' && ')
}

function prepareModule({ starter }: Project, { module, folder, packages, flags }: Invocation) {
  const go = `${workspaceSwitch(starter, module)}go`
  const vendored = starter.has(inFolder(module.folder, 'vendor/modules.txt'))
  const download = vendored ? [] : [within(module.folder, `${go} mod download -modcacherw`)]
  // With -exec=true the tests are built and not run. Those of the starter need not compile.
  const build = within(folder, `${go} test -exec=true ${packages} ${flags}`.trim())
  return [...download, `{ ${build} || true; }`].join(' && ')
}

const within = (folder: string, command: string) =>
  folder ? `(${enter(folder)} && ${command})` : command

/** Without these, neither the hidden tests nor an agent could use a module that the fix adds. */
function downloadAdded(project: Project, { module }: Invocation): string[] {
  const added = addedRequirements(project, module)
  if (added.length === 0) return []
  const paths = added.map(([path]) => path)
  const imports = new Set(module.files.flatMap((file) => file.imports))
  const packages = [...imports].filter((path) => providerOf(path, paths)).map(quote)
  const required = added.map(([path, version]) => quote(`-require=${path}@${version}`))
  const steps = [
    'cd "$(mktemp -d)"',
    'export GOFLAGS="-mod=mod -modcacherw"',
    'go mod init added',
    `go mod edit ${required.join(' ')}`,
    `go mod download ${added.map(([path, version]) => quote(`${path}@${version}`)).join(' ')}`,
    'go mod download',
    ...(packages.length > 0 ? [`go vet ${packages.join(' ')}`] : []),
  ]
  // A module of the repository itself can't be downloaded, and need not be.
  return [`{ (${steps.join(' && ')}) || true; }`]
}
