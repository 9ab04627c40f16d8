import type { ScriptedModel } from '../../data/arm.ts'
import type { ModelSettings, Price } from '../../data/model.ts'
import { connect } from './connect.ts'
import type { Model } from './model.ts'
import { type Pricer, pricer, unpricedNote } from './price.ts'
import { providerOfModel } from './registry.ts'
import { type Route, routeOf } from './route.ts'
import { scriptedModel } from './scripted.ts'

export interface ModelChoice extends Omit<ModelSettings, 'model'> {
  model: string | ScriptedModel
  price?: Price
}

/** A model that we call ourselves, from the host. */
export interface ChosenModel {
  name: string
  model: Model
  price: Pricer | null
  /** Where the model is. Absent for a scripted model. */
  route: Route | undefined
  notes: string[]
}

/** Makes no request. */
export async function chooseModel(
  choice: ModelChoice,
  root: string,
  env: NodeJS.ProcessEnv,
): Promise<ChosenModel> {
  const { model: given } = choice
  const real = typeof given === 'string'
  const name = real ? given : 'scripted model'
  const settings = { ...choice, model: name }
  const model = real ? await connect(settings, env) : scriptedModel(root, given.path)
  const price = await pricer(name, choice.price)
  return {
    name,
    model,
    price,
    route: real ? routeOf(settings, env) : undefined,
    notes: [
      ...model.unsent.map((setting) => `${name} does not accept ${setting}, so it is not sent.`),
      ...(!price && isPaid(choice) ? [unpricedNote(name)] : []),
    ],
  }
}

/** Whether a call can cost money. */
export function isPaid({ model, price }: Partial<ModelChoice>): boolean {
  if (typeof model !== 'string') return false
  if (price) return price.input + price.output > 0
  return providerOfModel(model)?.selfHosted?.isPaid(model) ?? true
}
