import type { Language } from './language.ts'

// The three forms of a godan verb's last kana, column by column.
const [A, I, U] = ['わかがさたなばまら', 'いきぎしちにびみり', 'うくぐすつぬぶむる']
const E = 'えけげせてでねべめれ'
const shift = (kana: string, from: string, to: string) => to[from.indexOf(kana)] ?? kana

// Without a dictionary, these common ichidan stems would pass for godan ones.
const ICHIDAN = `(?:[${E}見出得似寝経]|でき|[てで]い|用い|過ぎ|起き|尽き|落ち|足り|借り|閉じ|応じ|生じ|試み)`
// A noun that takes する. The kanji that are left out end a verb of their own, as in 再度返す。
const NOUN = '(?:[\\p{sc=Han}\\p{sc=Katakana}ー]{2}(?<![返渡残戻探試直])|⟧ ?)'

type Rule = [ending: string, replace: string | ((kana: string) => string)]

const TO_POLITE: Rule[] = [
  ['(?<=です|ます|ません|ください|ました|でした|ましょう)', ''],
  ['(?:である|だ)', 'です'],
  ['(?<=[はがも])ない', 'ありません'],
  ['でない', 'ではありません'],
  ['(?:すること|せよ|しろ)', 'してください'],
  ['ないこと', 'ないでください'],
  ['する', 'します'],
  [`(?<=し|${ICHIDAN})ない`, 'ません'],
  [`([${A}])ない`, (kana) => `${shift(kana, A, I)}ません`],
  [`(?<=${ICHIDAN})る`, 'ます'],
  [`([${U}])`, (kana) => `${shift(kana, U, I)}ます`],
  ['(?<=[てで])', 'ください'],
  ['(?<=[\\p{sc=Han}\\p{sc=Katakana}ー⟧い])', 'です'],
]

const TO_PLAIN: Rule[] = [
  [`(?<=${NOUN})(?:します|する|してください)`, ''],
  ['(?<=[てで])ください', ''],
  ['ありません', 'ない'],
  [' ?(?:です|である)', ''],
  ['(?<=[にとをはも])します', 'する'],
  [`(?<=(?:${NOUN}|[にとをはも])し|${ICHIDAN})ません`, 'ない'],
  [`([${I}])ません`, (kana) => `${shift(kana, I, A)}ない`],
  [`(?<=${ICHIDAN})ます`, 'る'],
  [`([${I}])ます`, (kana) => shift(kana, I, U)],
]

/** Changes a sentence's ending by the first rule that fits. */
function conjugator(rules: Rule[]) {
  const compiled = rules.map(([ending, to]) => [new RegExp(`${ending}(?=。$)`, 'u'), to] as const)
  return (sentence: string) => {
    const [ending, to] = compiled.find(([ending]) => ending.test(sentence)) ?? []
    if (!ending) return sentence
    return sentence.replace(ending, (_, kana) => (typeof to === 'function' ? to(kana) : (to ?? '')))
  }
}

const PLEASANTRY =
  /^(お世話になっております|(どうぞ)?よろしくお願い(いた)?します|ありがとうございます)。?$/
const CUSHION = /(お手数ですが|恐れ入りますが|すみませんが)、?/g
const plain = conjugator(TO_PLAIN)

export const japanese: Language = {
  name: 'Japanese',
  space: '',
  courteous: conjugator(TO_POLITE),
  curt: (sentence) => (PLEASANTRY.test(sentence) ? '' : plain(sentence.replace(CUSHION, ''))),
  finePrint:
    /場合|とき|ただし|なお|たとえ|ても|でも|同じ|以上|以下|未満|最大|ちょうど|だけ|のみ|空|負の|含み|含む|ません|ない/,
  greeting: 'お世話になっております。',
  thanks: 'どうぞよろしくお願いいたします。',
  takeCare:
    'ほかのコードが上記のすべての点を前提としますので、例外、同順位の扱い、エラー時の動作も、通常の場合と同じように丁寧に実装してください。',
  fillers: ['、', ' ', '、あと', '、で、', '、あ、それと', '\n'],
  registers: {
    courteous: 'End every sentence in です・ます form.',
    curt: 'Use no です・ます: write terse fragments that end in a noun or a plain verb.',
  },
}
