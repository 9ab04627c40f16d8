// Runs in a NemoClaw sandbox, once. From v0.0.141, NemoClaw's plugin takes every tool from a turn
// whose wording it takes for research, wherever search is switched off. So this leaves that switch
// unset, and denies the search tool instead. It prints "changed" if it had anything to do.

import fs from 'node:fs'

const file = `${process.env.HOME}/.openclaw/openclaw.json`
const config = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {}
const { tools, plugins } = config

if (tools?.web?.search?.enabled === false && plugins?.entries?.nemoclaw) {
  delete tools.web.search.enabled
  tools.deny = [...(tools.deny ?? []), 'web_search']
  // A plugin keeps the settings that it was loaded with, until its own entry changes.
  const entry = plugins.entries.nemoclaw
  if (entry.config) entry.hooks = { ...entry.hooks, timeoutMs: 59_999 }
  else entry.config = {}
  fs.writeFileSync(file, JSON.stringify(config, null, 2))
  console.log('changed')
}
