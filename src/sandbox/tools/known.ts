const KNOWN = /(?<![\w./-])(pnpm|yarn|bun|uv|poetry|pdm|cargo|go|mvn)(?= )/g

/** The package managers that a shell line calls. */
export const toolsNamedIn = (line: string): string[] => line.match(KNOWN) ?? []
