// Runs in the sandbox, and prints the events of every OpenClaw session there, one to a line.
// A sandbox serves one trial at a time, so any other session is that of a subagent, or the turn
// with which NemoClaw ends its onboarding.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import zlib from 'node:zlib'

const state = process.env.OPENCLAW_STATE_DIR ?? join(process.env.HOME, '.openclaw')
const WARM_UP = 'nemoclaw-onboard-warmup-'
const inside = (folder) =>
  (existsSync(folder) ? readdirSync(folder) : []).map((n) => join(folder, n))

async function printDatabase(file) {
  const { DatabaseSync } = await import('node:sqlite')
  const db = new DatabaseSync(file, { readOnly: true })
  db.exec('PRAGMA busy_timeout = 10000')
  if (!db.prepare("SELECT 1 FROM sqlite_master WHERE name = 'transcript_events'").get()) return
  for (const row of db.prepare('SELECT * FROM transcript_events ORDER BY created_at, seq').all()) {
    if (String(row.session_id).startsWith(WARM_UP)) continue
    console.log(row.event_json ?? zlib.zstdDecompressSync(row.event_zstd).toString())
  }
}

for (const agent of inside(join(state, 'agents'))) {
  const database = join(agent, 'agent/openclaw-agent.sqlite')
  if (existsSync(database)) await printDatabase(database)
  // Up to 2026.7.
  for (const file of inside(join(agent, 'sessions'))) {
    if (file.includes(`/${WARM_UP}`)) continue
    if (/(?<!\.trajectory)\.jsonl$/.test(file)) console.log(readFileSync(file, 'utf8'))
  }
}
