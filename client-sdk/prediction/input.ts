import { declareInput, type InputOptions } from '../../src/shape/input.ts';
import type { Message, MessageFields } from '../../src/shape/messages.ts';
import type { FieldToken } from '../../src/shape/shapes.ts';
import type { StepState } from '../../src/shape/step.ts';
import { Predictors } from './predictors.ts';

/** Steers what a player controls. The server runs `step` for each one, and the client predicts with the same code. */
export function input<
  const Declared extends MessageFields,
  const Predicts extends readonly FieldToken[],
  const Reads extends readonly FieldToken[] = [],
>(name: string, options: InputOptions<Declared, Predicts, Reads>): Message<'input', Declared, StepState<Predicts>> {
  // A client finds its predictor here, so the page of a game with no input has none.
  return declareInput(name, options as never, { Predictors });
}
