import { raw, html as tagged } from 'hono/html'
import type { HtmlEscapedString } from 'hono/utils/html'
import type { Table } from '../content/table.ts'

export type Html = HtmlEscapedString

/** Escapes every value that is not `Html` itself. It is given no promise, and so gives none. */
export const html = tagged as (strings: TemplateStringsArray, ...values: unknown[]) => Html

export { raw }

export function table({ labels, groups }: Table, shade?: (cell: string) => string): Html {
  const columns = groups.flat()
  const rows = labels.cells.map(
    (label, row) =>
      html`<tr><th scope="row" class="${label.startsWith('  ') ? 'sub' : ''}">${label}</th>${columns.map(({ cells }) => html`<td class="${shade?.(cells[row] ?? '')}">${cells[row]}</td>`)}</tr>`,
  )
  const head = [labels, ...columns].map(({ title }) => html`<th scope="col">${title}</th>`)
  // The box can be focused, so that a wide table scrolls by keyboard.
  return html`<div class="scroll" tabindex="0" role="group" aria-label="${labels.title}"><table><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table></div>`
}

export const notes = (texts: string[]) =>
  texts.length > 0 && html`<ul class="notes">${texts.map((text) => html`<li>${text}</li>`)}</ul>`

/** Gives a titled section, or false if it would be empty. */
export function section(title: string, ...contents: unknown[]): Html | false {
  const given = contents.flat().filter(Boolean)
  return given.length > 0 && html`<h3>${title}</h3>${given}`
}
