import { lookOf } from '../look.ts'
import { diagnose } from './doctor.ts'
import { formatDiagnosis } from './format.ts'

/** Gives the exit code, which is 1 only where no trial could run. */
export async function printDiagnosis(cwd: string, env: NodeJS.ProcessEnv, json: boolean) {
  const diagnosis = await diagnose(cwd, env)
  const look = lookOf(env)
  console.log(json ? JSON.stringify(diagnosis, null, 2) : formatDiagnosis(diagnosis, look))
  return diagnosis.sandbox ? 0 : 1
}
