/** A missed target fails the benchmark, and lets it go on. */
export function demand(holds, target) {
  if (holds) return
  console.error(`Missed: ${target}`)
  process.exitCode = 1
}

const round = (value) => Number(value.toFixed(3))

export function print(title, rows) {
  const tidy = (row) => Object.fromEntries(Object.entries(row).map(([key, x]) => [key, round(x)]))
  console.log(`\n${title}`)
  console.table(Object.fromEntries(rows.map(([name, row]) => [name, tidy(row)])))
}
