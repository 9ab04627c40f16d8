import { resolve } from 'node:path'
import pc from 'picocolors'
import { formatTally } from '../../reporters/content/tally.ts'
import { indented, inert, marked } from '../../reporters/terminal/text.ts'
import { judgeKinds } from '../analysis/gate/kinds.ts'
import { readKindMap } from '../analysis/tally/kinds.ts'
import { MERGES, tallyOf } from '../analysis/tally/tally.ts'
import { SetupError } from '../base/errors.ts'
import { hashBytes } from '../base/hash.ts'
import { decodeLeniently, readBytes } from '../base/input/text.ts'
import { lookOf } from './look.ts'

export interface TallyFlags {
  k: number
  merge: (keyof typeof MERGES)[]
  material?: string
  /** Fails where a kind that this many answers picked is dropped. */
  keep?: number
  json?: boolean
}

/** Gives the exit code. */
export function printTally(mapFile: string, files: string[], options: TallyFlags): number {
  const { k, material, keep, json } = options
  const map = readKindMap(mapFile, mapFile)
  if (material && hashBytes(readBytes(material, material)) !== map.materialHash) {
    throw new SetupError(
      `${mapFile} is not tied to ${material}: its materialHash is not that file's SHA-256. Use the map that was made with it.`,
    )
  }
  // A glob such as *.tsv may well take in the map, or a file twice.
  const distinct = new Map(files.map((file) => [resolve(file), file]))
  distinct.delete(resolve(mapFile))
  const answers = [...distinct.values()].map((name) => ({
    name,
    text: decodeLeniently(readBytes(name, name)),
  }))
  const merges = options.merge.map((name) => ({ name, merge: MERGES[name] }))
  const tally = tallyOf(answers, { name: mapFile, map, k }, merges)
  if (tally.answers === 0) {
    const [line] = tally.ignored.filter(({ why }) => why !== 'header')
    const example = line
      ? ` ${line.answer}:${line.line} has ${line.why === 'unknown id' ? 'an ' : ''}${line.why}: ${inert(line.text)}`
      : ''
    throw new SetupError(
      `No answer has a line with an id of ${mapFile}, a tab or comma, and a reason.${example}`,
    )
  }
  const failed = keep
    ? judgeKinds(tally, { answers: keep }, false).filter(({ passes }) => !passes)
    : []
  const { columns, color } = lookOf(process.env)
  const colors = pc.createColors(color)
  const verdicts = failed.flatMap(({ message }) =>
    marked(colors.red('×'), inert(message), columns - 2),
  )
  console.log(
    json
      ? JSON.stringify(tally, null, 2)
      : indented([[...formatTally(tally, columns - 2, colors, true), ...verdicts]]),
  )
  return Number(failed.length > 0)
}
