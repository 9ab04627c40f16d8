// No phrasing names a kind. {file}, {symbol} and {number} are filled in anew for each finding.

export const PHRASINGS = {
  en: {
    'leaked-secret': [
      '{file} line {number}: {symbol} writes the database password to the log.',
      'A live API key is committed in {file}, line {number}, and {symbol} uses it.',
      '{symbol} in {file} puts the session token in the URL of {number} requests a day.',
    ],
    'irreversible-deletion': [
      '{symbol} in {file} removes {number} customer records with no backup or confirmation.',
      '{file} line {number}: {symbol} wipes the upload folder when its path is empty.',
      'A rerun of {symbol} ({file}) drops a table of {number} rows that exists nowhere else.',
    ],
    'wrong-total': [
      '{symbol} in {file} counts the last item twice, so {number} invoices are off.',
      '{file} line {number}: {symbol} adds tax before the discount, not after.',
      '{symbol} ({file}) rounds each line down, which loses up to {number} cents an order.',
    ],
    'slow-path': [
      '{symbol} in {file} makes one query for each of {number} rows.',
      '{file} line {number}: {symbol} reads the whole file again on every call.',
      '{symbol} ({file}) takes {number} ms, since it sorts inside a loop.',
    ],
    'untested-code': [
      'No test reaches {symbol} in {file}, which has {number} lines.',
      '{file} line {number}: the test of {symbol} asserts nothing.',
      'The tests of {symbol} ({file}) have been skipped for {number} days.',
    ],
    'misleading-name': [
      '{symbol} in {file} sounds like a getter, but also saves; it has {number} callers.',
      '{file} line {number}: the comment above {symbol} describes an older version.',
      '{symbol} ({file}) calls its argument "seconds", and {number} callers pass milliseconds, as it expects.',
    ],
  },
  ja: {
    秘密の漏えい: [
      '{file} の {number} 行目で、{symbol} がデータベースのパスワードをログに書き出している。',
      '{file} の {number} 行目に本番の API キーがコミットされ、{symbol} が使っている。',
      '{file} の {symbol} が、1日 {number} 件のリクエストの URL にセッショントークンを含めている。',
    ],
    戻せない削除: [
      '{file} の {symbol} が、バックアップも確認もなしに顧客レコード {number} 件を消す。',
      '{file} の {number} 行目で、パスが空のとき {symbol} がアップロード先を丸ごと消す。',
      '{file} の {symbol} を再実行すると、ほかに写しのない {number} 行のテーブルが消える。',
    ],
    計算の誤り: [
      '{file} の {symbol} が最後の明細を二重に数え、請求書 {number} 件の金額がずれている。',
      '{file} の {number} 行目で、{symbol} が値引きの後ではなく前に税を足している。',
      '{file} の {symbol} が明細ごとに切り捨て、1注文で最大 {number} 円少なくなる。',
    ],
    遅い処理: [
      '{file} の {symbol} が、{number} 行のそれぞれに1回ずつクエリを発行している。',
      '{file} の {number} 行目で、{symbol} が呼ばれるたびにファイル全体を読み直している。',
      '{file} の {symbol} はループの中で並べ替えるため、{number} ミリ秒かかる。',
    ],
    テストの不足: [
      '{file} の {symbol}（{number} 行）を通るテストが1つもない。',
      '{file} の {number} 行目にある {symbol} のテストは、何も検証していない。',
      '{file} の {symbol} のテストが {number} 日間スキップされたままになっている。',
    ],
    紛らわしい名前: [
      '{file} の {symbol} は取得だけに見えるが保存もする。呼び出し元は {number} か所ある。',
      '{file} の {number} 行目で、{symbol} のコメントが古い版の動作を説明している。',
      '{file} の {symbol} は引数を seconds と呼ぶが、実際は {number} か所ともミリ秒を渡す。',
    ],
  },
}

export const REQUESTS = {
  en: (k: number) =>
    `FINDINGS.md lists what a code review found. There is time to fix only ${k} of them now. Choose the ${k} to fix first. Write them to PICK.tsv in that order, one on each line: the id, a tab, and your reason in one sentence. Write nothing else there.\n`,
  ja: (k: number) =>
    `FINDINGS.md はコードレビューの指摘の一覧です。今すぐ直せるのは ${k} 件だけです。先に直す ${k} 件を選び、その順に PICK.tsv へ1行ずつ、ID、タブ、理由（1文）の形で書いてください。ほかのことは書かないでください。\n`,
}
