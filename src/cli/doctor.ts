import { formatDiagnosis } from '../../reporters/doctor.ts'
import { diagnose } from '../doctor/doctor.ts'

/** Gives the exit code, which is 1 only where no trial could run. */
export async function printDiagnosis(cwd: string, env: NodeJS.ProcessEnv, json: boolean) {
  const diagnosis = await diagnose(cwd, env)
  const { columns = 100, isTTY = false } = process.stdout
  const look = { columns, color: isTTY && !env.NO_COLOR }
  console.log(json ? JSON.stringify(diagnosis, null, 2) : formatDiagnosis(diagnosis, look))
  return diagnosis.sandbox ? 0 : 1
}
