// Runs in a NemoClaw sandbox. With nothing on stdin, it prints a survey of the sandbox. Given the
// survey from after onboarding, it wipes what came since, looks again, and prints what is left.
// OpenClaw's gateway keeps running, so its databases are emptied in place.
import fs from 'node:fs'
import { basename, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { setTimeout } from 'node:timers/promises'

const { HOME } = process.env
if (HOME !== '/sandbox') throw new Error('This deletes files, and runs only in a NemoClaw sandbox.')
const STATE = join(HOME, '.openclaw')
// What OpenClaw, NemoClaw and our own commands need in order to go on.
const KEPT = [
  `${STATE}/(cache|devices|identity|locks|logs|plugin-skills|state|tmp|agents/[^/]+/agent)(/|$)`,
  `${STATE}/((memory|tasks|cron)/[^/]+\\.sqlite|(update-check|exec-approvals)\\.json$)`,
  `${HOME}/\\.cache/openclaw(/|$)`,
  '/tmp/(\\.?(openclaw|nemoclaw)|node-compile-cache|jiti|vitest-trials|[^/]+\\.log$)',
]
const RUNNING = new RegExp(`^(${KEPT.join('|')})`)
// A file here that has changed can simply go. Onboarding's own turn has made a list of sessions.
const SCRATCH = new RegExp(`^(/tmp|${HOME}/\\.(cache|npm)|${STATE}/agents/[^/]+/sessions)/`)
const WORKER = /^openclaw|\/node_modules\/openclaw\/|^cat \/tmp\/vitest-trials\//
// This folder was emptied just now. It holds the survey, which names onboarding's session.
const OWN_INPUT = /^\/tmp\/vitest-trials\//
const LOG = /\.(log|jsonl)$/
const MEMORY = /^(memory_(?!index_(state|meta)$)|chunks|files$|embedding_cache$|workspace_)/
const SCHEDULES = /^(cron_jobs|standing_intents)$/

function walk(path, found = new Map()) {
  try {
    const stats = fs.lstatSync(path)
    if (stats.isDirectory()) found.set(path, 'folder')
    else found.set(path, `${stats.size} ${stats.ctimeMs}`)
    if (stats.isDirectory()) for (const name of fs.readdirSync(path)) walk(join(path, name), found)
  } catch {
    // Gone since, or closed to us and so to the agent.
  }
  return found
}

const listFiles = () => walk('/tmp', walk(HOME))
// The gateway holds the others locked for as long as it runs, and they hold no rows.
const isDatabase = (path) => path.startsWith(STATE) && /(?<!lock|\/owner)\.sqlite$/.test(path)

/** Calls `visit` for each table of OpenClaw's databases, with the names of its columns. */
function eachTable(visit) {
  for (const file of [...walk(STATE).keys()].filter(isDatabase)) {
    const db = new DatabaseSync(file, { enableForeignKeyConstraints: false })
    db.exec('PRAGMA busy_timeout = 10000; PRAGMA secure_delete = ON')
    for (const { name, type } of db.prepare('PRAGMA main.table_list').all()) {
      // A vector index needs an extension to be read, and holds no text.
      if (!['table', 'virtual'].includes(type) || /^sqlite_|_vec(_|$)/.test(name)) continue
      const columns = db.prepare(`PRAGMA table_info("${name}")`).all()
      visit(
        db,
        name,
        columns.map((column) => column.name),
      )
    }
    db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
    db.close()
  }
}

const countOf = (db, table, where = '1') =>
  db.prepare(`SELECT count(*) AS n FROM "${table}" WHERE ${where}`).get().n

function listProcesses() {
  return fs.readdirSync('/proc').flatMap((pid) => {
    try {
      const [, state, parent] = /.*\) (\S) (\d+)/s.exec(
        fs.readFileSync(`/proc/${pid}/stat`, 'utf8'),
      )
      const line = fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim()
      return /^\d+$/.test(pid) && state !== 'Z' ? [{ pid, parent, line }] : []
    } catch {
      return []
    }
  })
}

/** Those that came after onboarding, and are neither this command's nor the gateway's workers. */
function strangers(known) {
  const all = listProcesses()
  const ours = new Set()
  for (let pid = String(process.pid); pid; pid = all.find((one) => one.pid === pid)?.parent)
    ours.add(pid)
  return all.filter(({ pid, line }) => !known.includes(pid) && !ours.has(pid) && !WORKER.test(line))
}

/** NemoClaw's own scripts start processes too, but short ones. */
async function survivors(known) {
  const first = strangers(known).map(({ pid }) => pid)
  if (first.length > 0) await setTimeout(3000)
  const left = strangers(known).filter(({ pid }) => first.includes(pid))
  return left.map(({ line }) => `"${line.slice(0, 80)}" is still running`)
}

function survey() {
  let schedules = 0
  eachTable((db, table, columns) => {
    // OpenClaw declares jobs of its own, some time after it has started.
    const own = columns.includes('declaration_key') ? 'declaration_key IS NULL' : '1'
    if (SCHEDULES.test(table)) schedules += countOf(db, table, own)
  })
  return {
    files: [...listFiles()].filter(([path]) => !RUNNING.test(path)),
    schedules,
    at: Date.now(),
  }
}

function sessionIds() {
  const files = [...walk(join(STATE, 'agents')).keys()].filter((path) => path.endsWith('.jsonl'))
  const ids = files.map((path) => basename(path).split('.')[0])
  eachTable((db, table, columns) => {
    if (!columns.includes('session_id')) return
    const rows = db.prepare(`SELECT DISTINCT session_id AS id FROM "${table}"`).all()
    ids.push(...rows.map(({ id }) => String(id)))
  })
  return [...new Set(ids)].filter((id) => /^[\w-]{8,}$/.test(id))
}

/** An SQL condition for the rows that hold something of an earlier trial. */
function remembers(table, columns, ids) {
  if (MEMORY.test(table)) return '1'
  const row = columns.map((column) => `coalesce(CAST("${column}" AS TEXT), '')`).join(' || ')
  const own = columns.includes('session_id') ? 'session_id IS NOT NULL' : '0'
  return [own, ...ids.map((id) => `instr(${row}, '${id}')`)].join(' OR ')
}

/** A folder that is new may hold something that must stay. */
function strays(known) {
  const files = listFiles()
  const kept = [...files.keys()].filter((path) => RUNNING.test(path))
  const holdsKept = (path) => kept.some((other) => other.startsWith(`${path}/`))
  const isNew = (path) =>
    SCRATCH.test(path) ? known.get(path) !== files.get(path) : !known.has(path)
  return [...files.keys()].filter((path) => isNew(path) && !RUNNING.test(path) && !holdsKept(path))
}

function mentions(path, ids, since) {
  try {
    const stats = fs.lstatSync(path)
    const bytes = stats.isFile() && stats.ctimeMs >= since ? fs.readFileSync(path) : ''
    return ids.some((id) => bytes.includes(id))
  } catch {
    return false
  }
}

function wipe(known, ids) {
  const attempt = (change) => {
    try {
      change()
    } catch {
      // The proof finds what stays.
    }
  }
  for (const path of strays(known)) attempt(() => fs.rmSync(path, { recursive: true, force: true }))
  for (const path of listFiles().keys()) {
    if (RUNNING.test(path) && LOG.test(path)) attempt(() => fs.truncateSync(path))
  }
  eachTable((db, table, columns) => {
    attempt(() => db.exec(`DELETE FROM "${table}" WHERE ${remembers(table, columns, ids)}`))
    // A search index keeps the words of deleted rows until it is told not to.
    if (/_fts$/.test(table))
      attempt(() => db.exec(`INSERT INTO "${table}"("${table}") VALUES ('optimize')`))
  })
}

function remains(before, known, ids) {
  const now = survey()
  const stamps = new Map(now.files)
  const left = [
    ...strays(known).map((path) => `${path} is still there`),
    ...before.files
      .filter(([path, stamp]) => !SCRATCH.test(path) && stamps.get(path) !== stamp)
      .map(([path]) => `${path} has changed`),
    ...[...listFiles().keys()]
      .filter((path) => !LOG.test(path) && !isDatabase(path.replace(/-(wal|shm)$/, '')))
      .filter((path) => !OWN_INPUT.test(path) && mentions(path, ids, before.at))
      .map((path) => `${path} remembers a session`),
    ...(now.schedules === before.schedules ? [] : ['the scheduled jobs have changed']),
  ]
  eachTable((db, table, columns) => {
    if (countOf(db, table, remembers(table, columns, ids)) > 0)
      left.push(`the table ${table} remembers a session`)
  })
  return left
}

const given = fs.readFileSync(0, 'utf8')
if (given) {
  const before = JSON.parse(given)
  const known = new Map(before.files)
  const ids = sessionIds()
  wipe(known, ids)
  const left = [...(await survivors(before.pids)), ...remains(before, known, ids)]
  console.log(JSON.stringify(left.slice(0, 5)))
} else {
  console.log(JSON.stringify({ ...survey(), pids: listProcesses().map(({ pid }) => pid) }))
}
