import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import type { TestSpecification, Vitest } from 'vitest/node'
import { dependsOn } from './inputs.ts'
import { problemsOf } from './project.ts'

interface Specifications {
  getRelevantTestSpecifications(filters?: string[]): Promise<TestSpecification[]>
}

/**
 * Has `--changed` and `vitest related` also pick the experiments whose tasks or other inputs have
 * changed. Vitest knows only what a file imports, and has no hook for more.
 */
export function selectByInputs(
  vitest: Vitest,
  isOurs: (specification: TestSpecification) => boolean,
  collect: (specifications: TestSpecification[]) => Promise<void>,
): void {
  const { specifications } = vitest as unknown as { specifications: Specifications }
  const byImports = specifications.getRelevantTestSpecifications.bind(specifications)
  specifications.getRelevantTestSpecifications = async (filters) => {
    const chosen = await byImports(filters)
    const { related: changed = [] } = vitest.config
    if (changed.length === 0) return chosen
    const others = (await vitest.globTestSpecifications(filters)).filter(
      (one) => isOurs(one) && !chosen.some(({ taskId }) => taskId === one.taskId),
    )
    if (others.length === 0) return chosen
    await collect(others)
    const affected = await Promise.all(others.map((one) => isAffected(one, changed)))
    // What was only collected must not be reported as a part of the run.
    for (const { moduleId } of others) vitest.state.filesMap.delete(moduleId)
    return [...chosen, ...others.filter((_, index) => affected[index])]
  }
}

async function isAffected({ testModule, moduleId, project }: TestSpecification, changed: string[]) {
  // A file that doesn't load may have lost an input, and the run will say so.
  if (!testModule || problemsOf(testModule).length > 0) return true
  const source = readFileSync(moduleId, 'utf8')
  // It may read a file by itself, as for a prompt. Its baseline has its name too.
  const named = (file: string) =>
    source.includes(basename(file)) || basename(file) === `${basename(moduleId)}.json`
  if (changed.some(named)) return true
  for (const test of testModule.children.allTests()) {
    const { declaredArm, declaredCheck } = test.meta()
    const options = declaredArm?.options ?? declaredCheck
    if (options && changed.some(await dependsOn({ options }, project.config.root))) return true
  }
  return false
}
