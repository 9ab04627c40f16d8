// The seam that one of Exercism's languages plugs into.
import type { Tree } from '../../../base/files/tree.ts'
import type { Task } from '../task.ts'

/** An exercise's files, sorted by their parts. */
export interface Exercise {
  starter: Tree
  tests: Tree
  /** The example, at the paths that it is to have in the workspace. */
  solution: Tree
  /** Everything in its folder. */
  all: Tree
}

export type TrackParts = Pick<Task, 'grading' | 'setup' | 'tools'> & Partial<Pick<Task, 'solution'>>

export interface Track {
  /** Whether a file is a test or a test's helper, listed or not. */
  isTest(path: string): boolean
  /** The path of an example in the workspace. By default, that of the solution file in its place. */
  placeOf?(example: string, solutionFiles: string[]): string | undefined
  /** How the exercise is graded, with every test switched on. */
  open(exercise: Exercise): TrackParts | Promise<TrackParts>
}
