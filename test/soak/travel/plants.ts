// Faults for `npm run soak -- --plant NAME`.
import { Departure } from '../../../src/colyseus/travel/departure.ts';
import { Reception } from '../../../src/colyseus/travel/reception.ts';
import { Porter } from '../../../src/room/images/luggage.ts';
import { faultIn, type Plant } from '../../support/planting.ts';

export const TRAVEL_PLANTS: Record<string, Plant> = {
  // A guest leaves with an item that the source's stored world still has.
  'handed-over-unsaved': faultIn(Departure, 'handOver', /doubled|two places/, (departure, handOver) => {
    const { engine } = departure.parts;
    const hasty = { model: engine.model, connections: engine.connections };
    if (!departure.traveller.account) departure.parts = { ...departure.parts, engine: hasty };
    return handOver();
  }),
  // A destination stores what it took from a guest and dies, and the source gives it back to them.
  'checkpoint-skipped': faultIn(Reception, 'checkpoint', /doubled|two places/, () => undefined),
  // A player who is turned back gets what they left with, whatever has happened since.
  'returned-as-they-left': faultIn(Departure, 'take', /doubled|two places|was lost/, (departure, take, letter) => {
    const { luggage } = departure;
    const answer = take(letter);
    departure.luggage = luggage;
    return answer;
  }),
  'unsaved-contents-left': faultIn(Porter, 'pack', /has not one bag/, (_, pack, session, account) =>
    pack(session, account, account && new Set()),
  ),
};
