import { diffLines } from 'diff'
import type { ArmSummary } from '../../src/analysis/summary/arm.ts'
import { summarizeArm } from '../../src/analysis/summary/arm.ts'
import type { Diagnosis } from '../../src/analysis/summary/diagnosis.ts'
import { quantityName } from '../../src/analysis/summary/quantity.ts'
import type { ExperimentSummary } from '../../src/analysis/summary/summary.ts'
import { plural, when } from '../../src/base/units.ts'
import { listNames } from '../../src/base/words.ts'
import type { Tally } from '../../src/data/tally.ts'
import { historyOf } from '../../src/store/listing.ts'
import type { StoredExperiment } from '../../src/store/read.ts'
import type { Database } from '../../src/store/tables.ts'
import { detailTables } from '../content/details.ts'
import { describeGroup, describeSuspicion, exhibitsOf, testTable } from '../content/diagnosis.ts'
import { mainTable, settingOf, sizeOf } from '../content/overview.ts'
import { describeMerge, tallyNotes, tallyTables } from '../content/tally.ts'
import { type Html, html, notes, section, table } from './markup.ts'
import { completionPlot, ratePlot, spreadPlot } from './plots.ts'

const GROUPS_SHOWN = 12
const LINES_UNFOLDED = 8
const PROMPT_LENGTH = 50_000

const RATE_CAPTIONS = {
  succeeded: 'Succeeded: completed, and passed every hidden test',
  completed: 'Completed within its limits',
  falseDone: 'Claimed done, but failed the tests',
}
const SPREAD_CAPTIONS = {
  agentMs: 'Agent time',
  inputTokens: 'Input tokens',
  outputTokens: 'Output tokens',
  costUsd: 'Cost',
}

const grid = (figures: (Html | false)[]) =>
  figures.some(Boolean) && html`<div class="grid">${figures}</div>`

export async function experimentSection(
  stored: StoredExperiment,
  summary: ExperimentSummary,
  { id, db, until }: { id: string; db: Database; until: string },
): Promise<Html> {
  const { name, file, arms, diagnoses, tallies } = summary
  const samples = stored.arms.map((arm, index) => ({
    name: arm.name,
    index,
    trials: arm.trials.map(({ figures }) => figures),
  }))
  const spreads = (Object.keys(SPREAD_CAPTIONS) as (keyof typeof SPREAD_CAPTIONS)[]).map((on) =>
    spreadPlot(
      SPREAD_CAPTIONS[on],
      on,
      samples.map((arm) => ({ ...arm, mean: arms[arm.index]?.measures[on].all.mean ?? null })),
    ),
  )
  const details =
    arms.length > 0 &&
    html`<details><summary>More figures</summary>${detailTables(summary, true).map((one) => table(one))}</details>`
  return html`<section id="${id}"><h2>${name}</h2>
<p class="dim">${[file, ...settingOf(summary), sizeOf(summary)].join(' · ')}</p>
${section('Rates, with 95% intervals', grid(ratePlots(summary)), arms.length > 0 && table(mainTable(arms)), details)}
${section('Time, tokens and cost', grid([completionPlot(samples), ...spreads]))}
${section('Hidden tests', diagnoses.map(diagnosis))}
${tallies.map(tally)}
${section('Prompts', await prompts(stored))}
${section('History', await history(db, summary, until))}
</section>`
}

function ratePlots({ arms }: ExperimentSummary): (Html | false)[] {
  const own = (arms[0]?.metrics ?? []).flatMap((on) =>
    on.kind === 'rate' ? [[on.name, quantityName({ on })]] : [],
  )
  const shown = ([on]: string[]) =>
    on !== 'falseDone' ||
    arms.some(({ settings, rates }) => settings.claim || rates.falseDone.count > 0)
  return [...Object.entries(RATE_CAPTIONS), ...own].filter(shown).map(([on = '', caption = '']) =>
    ratePlot(
      caption,
      arms.flatMap(({ name, rates: { [on]: rate } }, index) => (rate ? { name, index, rate } : [])),
    ),
  )
}

/** Shades a cell such as "3/5" by the share that fails. */
function shade(cell: string): string {
  const [passed = 0, n = 1] = cell.split('/').map(Number)
  return `heat${Math.ceil((3 * (n - passed)) / n)}`
}

function diagnosis(one: Diagnosis): Html {
  const { task, tests, groups, suspicions } = one
  if (groups.length === 0)
    return html`<p><b>${task}</b>: every counted trial passes all ${tests.length}.</p>`
  const failing = testTable(one)
  const rest = groups.length - GROUPS_SHOWN
  return html`<h4>${task}</h4>
${suspicions.map(
  (suspicion) =>
    html`<div class="suspicion"><p><b>${describeSuspicion(one, suspicion)}</b></p>${exhibitsOf(suspicion).map(([title, lines]) => html`<p class="dim">${title}</p><pre>${lines.join('\n')}</pre>`)}</div>`,
)}
<ul>${groups.slice(0, GROUPS_SHOWN).map((group) => html`<li>${describeGroup(one, group)}</li>`)}${rest > 0 && html`<li>And ${plural(rest, 'other group')}.</li>`}</ul>
${table(failing, shade)}
<p class="dim">Passed by every trial, and not shown: ${tests.length - failing.labels.cells.length} of ${plural(tests.length, 'test')}.</p>`
}

function tally(one: Tally): Html | false {
  const kinds = one.kinds.map(({ kind, answers }) => ({ name: kind, index: 0, rate: answers }))
  return section(
    `Tally of ${one.name}, ${plural(one.answers, 'answer')}`,
    html`<ul>${one.merges.map((merge) => html`<li>${describeMerge(merge)}</li>`)}</ul>`,
    grid([ratePlot('Answers that picked each kind', kinds)]),
    tallyTables(one).map((own) => table(own)),
    notes(tallyNotes(one)),
  )
}

/** For each task, the first prompt of each arm. Arms that got the same text share a column. */
async function prompts({ arms }: StoredExperiment): Promise<Html[]> {
  const byTask = new Map<string, Map<string, string[]>>()
  for (const arm of arms) {
    for (const { name: task } of arm.tasks) {
      const first = arm.trials.find(({ figures }) => figures.task === task)
      const text = (await first?.bytes('prompt'))?.toString()
      if (!text) continue
      const texts = byTask.get(task) ?? new Map<string, string[]>()
      byTask.set(task, texts.set(text, [...(texts.get(text) ?? []), arm.name]))
    }
  }
  return [...byTask].map(([task, texts], index) => {
    const cut = (text: string) =>
      `${text.slice(0, PROMPT_LENGTH).trimEnd()}${text.length > PROMPT_LENGTH ? '\n[cut]' : ''}\n`
    const [base = ''] = texts.keys()
    const columns = [...texts].map(([text, names]) => {
      const changes = diffLines(cut(base), cut(text), { maxEditLength: 2000 }) ?? [
        { added: true, removed: false, value: cut(text) },
      ]
      const lines = changes.map(({ added, removed, value }) => {
        if (added) return html`<ins>${value}</ins>`
        const count = value.split('\n').length - 1
        const folded = text !== base && count > LINES_UNFOLDED
        return (
          !removed &&
          (folded
            ? html`<details><summary>${count} lines as on the left</summary>${value}</details>`
            : value)
        )
      })
      return html`<div><h4>${listNames(names)}</h4><pre tabindex="0">${lines}</pre></div>`
    })
    const hint =
      texts.size > 1
        ? 'the first prompt of each arm; lines that the leftmost lacks are marked'
        : 'the first prompt, the same in every arm'
    return html`<details ${index === 0 && texts.size > 1 && 'open'}><summary>${task}: ${hint}</summary><div class="columns">${columns}</div></details>`
  })
}

async function history(
  db: Database,
  { file, name: experiment, arms }: ExperimentSummary,
  until: string,
) {
  const figures: (Html | false)[] = []
  for (const [index, { name, tests }] of arms.entries()) {
    const versions = (await historyOf(db, { file, experiment, arm: name, until }))
      .map((version) => ({ ...version, arm: summarizeArm(version.arm) }))
      .filter(({ arm }) => !arm.preview && arm.counted > 0)
    if (versions.length < 2) continue
    const on = tests ? 'succeeded' : 'completed'
    const conditions = (arm?: ArmSummary) =>
      String(arm?.tasks.map(({ fingerprint, gradedBy }) => fingerprint + gradedBy))
    const rows = versions.map(({ startedAt, arm }, place) => {
      const changed = place > 0 && conditions(arm) !== conditions(versions[place - 1]?.arm)
      return { name: `${changed ? '* ' : ''}${when(startedAt)}`, index, rate: arm.rates[on] }
    })
    figures.push(ratePlot(`${name}: ${on}`, rows))
  }
  const key =
    'One row for each run that showed other trials or grades than the run before (UTC). * marks a change in the conditions or the hidden tests. Rows may share trials.'
  return figures.length > 0 && [grid(figures), html`<p class="dim">${key}</p>`]
}
