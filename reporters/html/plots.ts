import * as Plot from '@observablehq/plot'
import { parseHTML } from 'linkedom'
import { completionCurve } from '../../src/analysis/summary/curves.ts'
import { formatValue } from '../../src/analysis/summary/quantity.ts'
import { percent } from '../../src/base/units.ts'
import type { MeasureName, Rate } from '../../src/data/metrics.ts'
import { shareOfRate } from '../../src/data/metrics.ts'
import { counts, type TrialFigures } from '../../src/data/record.ts'
import { withInterval } from '../content/cells.ts'
import { clip, inert } from '../terminal/text.ts'
import { type Html, html, raw } from './markup.ts'

const WIDTH = 520
const ROW = 30
const LABEL_LENGTH = 38
const COLORS = 8
// Arms past the colours are told apart by their dashes.
const DASHES = ['none', '6 3', '2 3']

export interface Series {
  name: string
  /** The arm's place in its experiment. */
  index: number
}

const colorOf = ({ index }: Series) => `var(--c${index % COLORS})`
const percentAxis = { domain: [0, 1], ticks: 5, tickFormat: percent, label: null, grid: true }

/** Drawn here, as SVG, so that the page needs no library. */
function figure(caption: string, options: Plot.PlotOptions, legend: unknown = ''): Html {
  const { document } = parseHTML('<html></html>')
  const svg = Plot.plot({ document, width: WIDTH, className: 'plot', ...options })
  svg.querySelector('style')?.remove()
  svg.setAttribute('role', 'img')
  svg.setAttribute('aria-label', caption)
  return html`<figure><figcaption>${caption}</figcaption>${raw(svg.outerHTML)}${legend}</figure>`
}

/** A row for each of `names`, by its place among them. */
function rows(names: string[]): Plot.PlotOptions {
  const labels = names.map((name) => clip(inert(name), LABEL_LENGTH))
  const width = (label: string) =>
    [...label].reduce((sum, letter) => sum + (letter > '\u2e7f' ? 12 : 6.4), 0)
  return {
    height: 36 + ROW * names.length,
    marginTop: 6,
    marginLeft: Math.min(WIDTH / 2, 16 + Math.max(...labels.map(width))),
    y: {
      type: 'band',
      domain: [...names.keys()],
      tickFormat: (row: number) => labels[row],
      tickSize: 0,
      label: null,
    },
  }
}

export function ratePlot(caption: string, all: (Series & { rate: Rate })[]): Html | false {
  const data = all.flatMap(({ rate, ...series }, row) =>
    rate.interval
      ? {
          ...series,
          row,
          share: shareOfRate(rate),
          low: rate.interval[0],
          high: rate.interval[1],
          text: withInterval(rate),
        }
      : [],
  )
  if (data.length === 0) return false
  return figure(caption, {
    ...rows(all.map(({ name }) => name)),
    marginRight: 128,
    x: { ...percentAxis, ticks: [0, 0.5, 1] },
    color: { type: 'identity' },
    marks: [
      Plot.ruleY(data, {
        y: 'row',
        x1: 'low',
        x2: 'high',
        stroke: colorOf,
        strokeWidth: 3,
        strokeOpacity: 0.55,
      }),
      Plot.dot(data, { y: 'row', x: 'share', fill: colorOf, r: 5 }),
      Plot.text(data, {
        y: 'row',
        text: 'text',
        frameAnchor: 'right',
        textAnchor: 'start',
        dx: 14,
      }),
    ],
  })
}

export interface PlottedValues extends Series {
  trials: TrialFigures[]
}

export function completionPlot(arms: PlottedValues[]): Html | false {
  const longest = (trials: TrialFigures[]) =>
    trials.reduce((most, { agentMs }) => Math.max(most, agentMs ?? 0), 0)
  const untilMs = Math.max(...arms.map(({ trials }) => longest(trials.filter(counts))))
  if (!(untilMs > 0)) return false
  const legend = arms.map(
    (arm) =>
      html`<li><i class="c${arm.index % COLORS} d${Math.floor(arm.index / COLORS) % DASHES.length}"></i>${arm.name}</li>`,
  )
  return figure(
    'Completed by each time, of all counted trials',
    {
      height: 220,
      marginLeft: 46,
      marginRight: 28,
      x: { ticks: 5, tickFormat: (ms: number) => formatValue('agentMs', ms), label: null },
      y: percentAxis,
      marks: arms.map((arm) =>
        Plot.line(completionCurve(arm.trials, untilMs), {
          x: 'ms',
          y: 'share',
          curve: 'step-after',
          stroke: colorOf(arm),
          strokeWidth: 2,
          strokeDasharray: DASHES[Math.floor(arm.index / COLORS) % DASHES.length],
        }),
      ),
    },
    html`<ul class="legend">${legend}</ul>`,
  )
}

export function spreadPlot(
  caption: string,
  on: MeasureName,
  arms: (PlottedValues & { mean: number | null })[],
): Html | false {
  const data = arms.flatMap(({ trials, ...arm }) =>
    trials
      .filter(counts)
      .flatMap(({ termination, [on]: value }) =>
        value === null ? [] : { ...arm, value, termination },
      ),
  )
  if (!data.some(({ value }) => value > 0)) return false
  const only = (fits: (termination: string | null) => boolean) =>
    data.filter(({ termination }) => fits(termination))
  const place = { y: 'index', x: 'value' }
  return figure(
    caption,
    {
      ...rows(arms.map(({ name }) => name)),
      marginRight: 28,
      x: {
        zero: true,
        nice: true,
        ticks: 4,
        tickFormat: (value: number) => formatValue(on, value),
        label: null,
        grid: true,
      },
      color: { type: 'identity' },
      marks: [
        Plot.dot(
          only((ending) => ending === 'completed'),
          { ...place, fill: colorOf, fillOpacity: 0.45, r: 4 },
        ),
        Plot.dot(
          only((ending) => ending !== 'completed' && ending !== 'timeout'),
          { ...place, stroke: 'var(--warn)', symbol: 'triangle2', r: 5 },
        ),
        Plot.dot(
          only((ending) => ending === 'timeout'),
          {
            ...place,
            stroke: 'var(--bad)',
            strokeWidth: 2,
            symbol: 'times',
            r: 6,
            ariaLabel: () => 'timeout',
          },
        ),
        Plot.tickX(arms, { y: 'index', x: 'mean', inset: 4 }),
      ],
    },
    html`<p class="key">● completed · <b class="bad">×</b> timeout · <b class="warn">△</b> other ending · │ mean of all</p>`,
  )
}
