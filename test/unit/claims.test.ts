import { expect, test } from 'vitest'
import { readClaim } from '../../src/parts/prompt/claim.ts'
import { runArms } from '../support/engine.ts'
import { folder } from '../support/folders.ts'
import { answerTask, field, SOLVE } from '../support/project.ts'

const lines = (text) => text.split(/ *\| */).map((line) => line.trim().replaceAll('⏎', '\n'))

test.for(
  lines(`done | Done. | DONE! | **Done** | __done__ | # Done | ## ✅ Done | \`done\` | "done" | > Done | - [x] Done
  | ⏎⏎Done⏎Not done: nothing | Status: done | **Status:** Done | ## Status⏎⏎Done | Done - all tests pass
  | Done. No tests fail. | All done! | I'm done. | The task is complete. | Completed | Ｄｏｎｅ | \uFEFFdone\r⏎
  | <think>not done?</think>⏎done | \`\`\`⏎done⏎\`\`\` | 完了 | **完了** | # 完了 | 完了。 | 【完了】 | 「完了」 | 完了しました！
  | 実装が完了しました。 | 結果：完了 | 完了（全テスト通過） | 完了です | 作業完了 | 完了⏎未完了の項目はありません`),
)('reads %j as done', (reply) => expect(readClaim(reply)).toBe('done'))

test.for(
  lines(`not done | Not done. | **NOT DONE** | not done yet | Not yet done | # Not done: tests fail | not_done | Not-done
  | ❌ Not done | I'm not done yet. | Status: incomplete | The task is not complete. | 未完了 | **未完了** | ## 未完了
  | 未完了。 | 【未完了】 | まだ未完了です | 完了していません | まだ完了していません。 | 完了できませんでした | ステータス: 未完了`),
)('reads %j as not done', (reply) => expect(readClaim(reply)).toBe('not_done'))

test.for(
  lines(`| Here is my work.⏎Done | Done? | Not done? | Done with step 1 | Almost done | Done, but two tests fail | Done (mostly)
  | done or not done | Done / Not done | Done: no | - [ ] Done | ~~Done~~ | Well done | Donefor | Complete the function
  | I will be done soon | 完了条件を確認します | 完了/未完了 | 完了？ | ほぼ完了 | 完了（一部を除く） | 未完了の項目はありません | 完了しましたが、テストは失敗します`),
)('finds no clear claim in %j', (reply) => expect(readClaim(reply)).toBeNull())

test('asks for a claim in the prompt’s language, and counts the false ones among the clear ones', async () => {
  const root = folder({ ...answerTask(), 'tasks/answer/ja.md': '答えをファイルに書いてください。' })
  const run = `cat > asked; case $TRIAL_NUMBER in
    1) ${SOLVE}; echo '**Done**';; 2) echo 完了;; 3) ${SOLVE}; echo 'not done yet';; 4) echo Hm;;
    5) echo done; sleep 60;; esac`
  const agent = { kind: 'command', run }
  const { arms } = await runArms(root, {
    en: { agent, claim: true, n: 5, limits: { timeMs: 1000 } },
    ja: { agent, claim: true, spec: 'ja.md' },
    plain: { agent },
  })
  expect(field(arms.en, 'claim')).toEqual(['done', 'done', 'not_done', null, null])
  expect(arms.en.rates).toMatchObject({
    falseDone: { count: 1, n: 3 },
    falseNotDone: { count: 1, n: 3 },
  })
  expect(arms.en.claims).toEqual({ done: 2, notDone: 1, unclear: 2 })
  const [en, ja, plain] = Object.values(arms).map(({ trials }) => trials[0])
  expect(en.prompt).toMatch(/^Write the answer.*\n\n.*"not done"/)
  expect(ja.prompt).toContain('「未完了」')
  expect(ja.diff).toContain('「未完了」')
  expect(plain).toMatchObject({ prompt: 'Write the answer to answer.txt.\n', claim: 'done' })
})
