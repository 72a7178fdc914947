import { TakeGate } from '../shapes/index.ts';
import { REACH } from '../shapes/map.ts';
import { gateAt, PLACES, placeOf } from '../shapes/places.ts';
import { refuse, tell, unlock } from './players.ts';
import type { Room } from './types.ts';

/** A gate leads to another area of this room, or to another room. Either way a carried crate goes along. */
export function openGates(room: Room): void {
  room.handle(TakeGate, ({ player, character }) => {
    const gate = gateAt(placeOf(character.scope), character.position, REACH);
    if (!gate) refuse('outOfReach', 'Stand in a gate to take it');
    character.goal = null;
    const area = room.world.area(gate.to);
    if (area) {
      room.world.move(player, area);
      unlock(player, 'Explorer');
    } else {
      room.travel(player, PLACES[gate.to].room).catch(() => player.exists && tell(player, { kind: 'gateShut' }));
    }
  });
}
