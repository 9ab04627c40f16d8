import { SetupError } from '../../../base/errors.ts'
import { lastWords } from '../child.ts'
import type { Engine } from './engine.ts'
import type { Image } from './images.ts'

export const WORKSPACE = '/workspace'

/** What an image offers, as a container of it tells. */
export interface Survey {
  user: { uid: number; gid: number }
  shell: string
  /** Where the image's user can write. */
  home: string | undefined
  tmp: string | undefined
  nodeMajor: number
  hasProgram: boolean
  /** What the engine said of limits that it can't enforce. */
  warnings: string[]
}

const SCRIPT = `echo "uid=$(id -u)"; echo "gid=$(id -g)"
echo "shell=$(command -v bash || command -v sh)"
echo "cat=$(command -p cat </dev/null && echo yes)"
[ "$HOME" != / ] && [ -w "$HOME" ] && echo "home=$HOME"
[ -w /tmp ] && echo tmp=/tmp
echo "node=$(node --version 2>/dev/null)"
echo "program=$(command -v "$1")"
echo "taken=$(ls -A ${WORKSPACE} 2>/dev/null | head -n 1)"`

/** `run` are the arguments that start a container, up to its image. */
export async function surveyImage(
  engine: Engine,
  run: string[],
  { id, title }: Image,
  { program = '', whole }: { program?: string; whole: boolean },
  signal: AbortSignal,
): Promise<Survey> {
  const result = await engine.run(
    [...run, '--entrypoint', 'sh', id, '-c', SCRIPT, 'sh', program],
    signal,
  )
  signal.throwIfAborted()
  const told = (key: string) => new RegExp(`^${key}=(.+)`, 'm').exec(result.stdout)?.[1]
  const [uid, gid, shell] = [told('uid'), told('gid'), told('shell')]
  if (!uid || !gid || !shell || !told('cat')) {
    throw new SetupError(
      `A container of ${title} does not run. It needs sh and the usual commands, and limits that the engine accepts.\n${lastWords(result)}`,
    )
  }
  if (told('taken') && !whole) {
    throw new SetupError(
      `In ${title}, ${WORKSPACE} is not empty, and its files would pass for the agent's work. Put starter files in the task's workspace, and what they need in its setup.`,
    )
  }
  return {
    user: { uid: Number(uid), gid: Number(gid) },
    shell,
    home: told('home'),
    tmp: told('tmp'),
    nodeMajor: Number.parseInt(told('node')?.slice(1) ?? '0', 10),
    hasProgram: told('program') !== undefined,
    warnings: result.stderr.split('\n').filter((line) => /limit|discarded/i.test(line)),
  }
}
