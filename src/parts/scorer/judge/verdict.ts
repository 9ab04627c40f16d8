// Reads a judge's reply. Models stray from the format, but a reply that can be read two ways is none.

import { parseJson } from '../../../base/lines.ts'
import type { JudgeVerdict } from '../../../data/judge.ts'

const REASON_LENGTH = 2000
const THINKING = /^\s*<think>.*?<\/think>/s
const FENCE = /^```\w*\n(.*)\n```$/s
const FIELD = /"(?:verdict|pass(?:ed)?)"\s*:\s*"?(pass|fail|true|false)\b/gi
const LINE = /^[\s*#]*(?:verdict[\s*]*:[\s*]*)?(pass|fail)[*.]*(?:\s*$|\s*[:—–]| - )/gim

export function readVerdict(text: string): Pick<JudgeVerdict, 'passed' | 'reason'> {
  const reply = text.replace(THINKING, '').trim().replace(FENCE, '$1')
  const { reason, ...fields } = Object(parseJson(reply))
  const said = typeof reason === 'string' ? JSON.stringify(fields) : reply
  const words = [...said.matchAll(FIELD), ...said.matchAll(LINE)].map(([, word = '']) => word)
  const verdicts = new Set(words.map((word) => /^(pass|true)$/i.test(word)))
  const [passed] = verdicts
  if (passed !== undefined && verdicts.size === 1)
    return { passed, reason: (typeof reason === 'string' ? reason : reply).slice(0, REASON_LENGTH) }
  const fault = verdicts.size > 1 ? 'both pass and fail' : 'neither pass nor fail'
  return { passed: null, reason: `Its reply says ${fault}: ${reply.slice(0, REASON_LENGTH)}` }
}
