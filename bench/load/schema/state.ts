import { schema, t } from '@colyseus/schema';
import { fitsSixteenBits, type Setup, sideFor } from '../rules.ts';

/** Numbers are the shortest message types. */
export const STEER = 0;
export const MARK = 1;

/** Quantized fields, and a map that each client sees through its own view. */
export function declareState({ entities }: Setup) {
  const side = sideFor(entities);
  const axis = () => t.quantized({ min: 0, max: side, bits: fitsSixteenBits(side) ? 16 : 32 });
  const Body = schema(
    { x: axis(), y: axis(), z: axis(), yaw: t.angle({ bits: 8 }), hp: t.uint8(), name: t.string() },
    'Body',
  );
  return { Body, State: schema({ bodies: t.map(Body).view() }, 'State') };
}

export type Body = InstanceType<ReturnType<typeof declareState>['Body']>;
export type State = InstanceType<ReturnType<typeof declareState>['State']>;
