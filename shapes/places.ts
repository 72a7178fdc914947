import { type Circle, distance, type Point } from './map.ts';

/** Each is an area of a room. The meadow and the cavern share one, and the dunes are another world. */
export const PLACES = {
  meadow: { room: 'arena', creatureHealth: 60, crateWorth: 30 },
  cavern: { room: 'arena', creatureHealth: 160, crateWorth: 45 },
  dunes: { room: 'dunes', creatureHealth: 240, crateWorth: 60 },
} as const;
export type Place = keyof typeof PLACES;

export const placeOf = (area: { readonly name: string } | null): Place => (area?.name as Place) ?? 'meadow';

export interface Gate extends Circle {
  readonly to: Place;
}

const WEST: Circle = { x: -8, z: -8, radius: 2 };
const EAST: Circle = { x: 8, z: -8, radius: 2 };

/** A gate stands on the same spot on both of its sides, so whoever takes it keeps their position. */
export const GATES: Record<Place, readonly Gate[]> = {
  meadow: [
    { ...WEST, to: 'cavern' },
    { ...EAST, to: 'dunes' },
  ],
  cavern: [{ ...WEST, to: 'meadow' }],
  dunes: [{ ...EAST, to: 'meadow' }],
};

export const gateAt = (place: Place, point: Point, slack = 0): Gate | undefined =>
  GATES[place].find((gate) => distance(gate, point) <= gate.radius + slack);
