import { createHash } from 'node:crypto'
import { type ExperimentSummary, summarizeRun } from '../../src/analysis/summary/summary.ts'
import { packageFile } from '../../src/base/files/package.ts'
import { plural, when } from '../../src/base/units.ts'
import { listNames, taskLabel } from '../../src/base/words.ts'
import type { StoredRun } from '../../src/store/read.ts'
import type { Database } from '../../src/store/tables.ts'
import { describeSuspicion } from '../content/diagnosis.ts'
import { notesOn } from '../content/notes.ts'
import { legendOf, remarksOn, stateOf } from '../content/overview.ts'
import { describeTrial, OUTCOMES, outcomeOf, sectionsOf } from '../content/trial.ts'
import { exportedTrial } from '../export/json.ts'
import { trialsOf } from '../export/rows.ts'
import { shortId } from '../terminal/browse.ts'
import { experimentSection } from './experiment.ts'
import { type Html, html, notes, raw } from './markup.ts'

// The characters of transcripts and diffs that a page holds in all, and at least and most of a trial.
const TEXT = { all: 30_000_000, least: 2000, most: 400_000 }

/** One file that needs nothing else. With `live`, it reloads once its server tells another version. */
export async function* exportHtml(
  run: StoredRun,
  db: Database,
  live?: string,
): AsyncGenerator<string> {
  const summary = summarizeRun(run)
  const { experiments } = summary
  const { spending, warnings } = stateOf(summary)
  const script = String(packageFile('dist/reporters/html/browser/report.js'))
  const hash = createHash('sha256').update(script).digest('base64')
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${hash}'${live ? "; connect-src 'self'" : ''}`
  const title = listNames(
    experiments.map(({ name }) => name),
    4,
  )
  yield String(html`<!doctype html>
<html lang="en" data-live="${live}"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>${title}</title>
<style>${raw(String(packageFile('reporters/html/report.css')))}</style></head><body>
<header><div><h1>${title}</h1><p class="dim">Run ${run.id.split('+').map(shortId).join(' + ')} · ${when(run.startedAt)} UTC</p></div>
<button id="theme" type="button">Light or dark</button></header>
<nav aria-label="Sections">${experiments.map(({ name }, index) => html`<a href="#e${index}">${name}</a>`)}<a href="#trials">Trials</a></nav>
<main><section id="verdicts"><h2>Verdicts</h2>${notes(warnings)}${experiments.map(verdicts)}</section>`)
  for (const [index, stored] of run.experiments.entries()) {
    const context = { id: `e${index}`, db, until: run.endedAt ?? new Date().toISOString() }
    yield String(await experimentSection(stored, experiments[index] as ExperimentSummary, context))
  }
  yield* trials(run)
  yield String(html`</main><footer class="dim">${[legendOf(summary), ...spending].join(' ')} Made by vitest-trials.</footer>
<script type="module">${raw(script)}</script></body></html>
`)
}

function verdicts(experiment: ExperimentSummary, index: number): Html {
  const remarks = remarksOn(experiment).map(
    ({ mark, tone, title, detail, warnings }) =>
      html`<li><b class="mark ${tone}">${mark}</b><div>${title}${detail && html`<p class="dim">${detail}</p>`}${notes(warnings)}</div></li>`,
  )
  const suspicions = experiment.diagnoses.flatMap((one) =>
    one.suspicions.map((suspicion) => describeSuspicion(one, suspicion)),
  )
  return html`<article class="card"><h3><a href="#e${index}">${experiment.name}</a></h3>
${remarks.length > 0 ? html`<ul class="remarks">${remarks}</ul>` : html`<p class="dim">It has no comparison or gate.</p>`}
${notes([...suspicions, ...notesOn(experiment)])}</article>`
}

async function* trials(run: StoredRun): AsyncGenerator<string> {
  const all = trialsOf(run)
  const armOf = ({ place }: (typeof all)[number]) =>
    run.experiments.length > 1 ? `${place.experiment} · ${place.arm}` : place.arm
  const arms = [...new Set(all.map(armOf))]
  const outcomes = OUTCOMES.filter((outcome) =>
    all.some(({ trial }) => outcomeOf(trial.figures) === outcome),
  )
  const choice = (name: string, options: readonly string[]) =>
    html`<label>${name} <select data-filter="${name.toLowerCase()}"><option value="">All</option>${options.map((option, index) => html`<option value="${index}">${option}</option>`)}</select></label>`
  yield String(html`<section id="trials"><h2>Trials</h2>
<p class="filters">${choice('Arm', arms)}${choice('Outcome', outcomes)}<output id="shown" class="dim">${plural(all.length, 'trial')}</output></p>`)
  const room = Math.min(TEXT.most, Math.max(TEXT.least, TEXT.all / all.length))
  for (const one of all) {
    const { figures } = one.trial
    const outcome = outcomeOf(figures)
    const tasks = one.arm.tasks.map(({ name }) => name)
    const sections = sectionsOf(await exportedTrial(one.trial))
    const length = shareOf(
      room,
      sections.flatMap(({ parts }) => parts.map(({ text }) => text.length)),
    )
    const cut = (key: string, value: unknown) =>
      key === 'text' && typeof value === 'string' && value.length > length
        ? `${value.slice(0, length / 2)}\n[… all of it: npx trials show ${shortId(figures.id)} …]\n${value.slice(value.length - length / 2)}`
        : value
    // It is parsed only once the trial is opened. With no "<", nothing in it can end the element.
    const data = JSON.stringify(sections, cut).replaceAll('<', '\\u003c')
    yield String(html`<details class="trial" data-arm="${arms.indexOf(armOf(one))}" data-outcome="${outcomes.indexOf(outcome)}"><summary><b class="${outcome.replace(' ', '-')}">${outcome}</b><span>${armOf(one)}${tasks.length > 1 ? ` · ${taskLabel(figures.task, tasks)}` : ''} #${figures.number}</span><span class="dim">${describeTrial(figures)}</span></summary><script type="application/json">${raw(data)}</script></details>
`)
  }
  yield '</section>'
}

/** The length to which the longest texts are cut, so that all of them fit in `room`. */
function shareOf(room: number, lengths: number[]): number {
  let left = room
  for (const [index, length] of lengths.sort((a, b) => a - b).entries()) {
    const share = left / (lengths.length - index)
    if (length > share) return share
    left -= length
  }
  return Infinity
}
