// The shell lines that make a sandbox of a user's machine.

import { quote } from '../../../base/shell.ts'
import { CHANNEL_SCRIPT } from '../channel.ts'
import { END_MARKED } from '../end-marked.ts'

/**
 * The `exit` keeps `sh` from making way for `setsid`, which would then fork and lose the exit code.
 * Without `SHLVL`, a bash whose stdin is a socket would read the account's `.bashrc`.
 */
const inNewGroup = (script: string, ...args: string[]) =>
  `shell=$(command -v bash || command -v sh); SHLVL=2 setsid "$shell" -c ${quote(script)} "$shell" ${args.map(quote).join(' ')}; exit $?`

/**
 * Prints the sandbox's new folder, and then ends each process group that it is sent. When its stdin
 * closes, as it does if we are killed, it ends all that bears the mark and removes the folder.
 */
export const keeperLine = (mark: string) =>
  inNewGroup(
    `trap '' HUP INT PIPE TERM
folder=$(mktemp -d) && cd "$folder" && folder=$(pwd -P) && cd / || exit
echo "$folder"; echo ready
while read -r group; do kill -s KILL -- "-$group" 2>/dev/null; done
${END_MARKED}
chmod -R u+rwX "$folder"; rm -rf "$folder"`,
    mark,
  )

export const channelLine = () => inNewGroup(CHANNEL_SCRIPT)

export const unpackLine = (folder: string) => `tar -x -o -p -f - -C ${quote(folder)}`

/** Ends every process that bears the mark, and then prints the workspace as an archive. */
export const packLine = (workspace: string, mark: string) => `set -- ${mark}
${END_MARKED}
chmod -R u+rX ${quote(workspace)} 2>/dev/null
# Only GNU's tar knows this format, which keeps the fractions of times.
format=; tar --version 2>/dev/null | grep -q GNU && format=--format=posix
tar -c $format -f - -C ${quote(workspace)} .`
