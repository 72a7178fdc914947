import { MainCharacter } from 'shapewire';
import { Crate, HandOver, PickUp, PutDown, Steer, TakeGate } from '../shapes/index.ts';
import { distance, type Point, REACH } from '../shapes/map.ts';
import { gateAt, placeOf } from '../shapes/places.ts';
import { byId, onPress, show } from './dom.ts';
import { explain } from './notices.ts';
import type { Room } from './types.ts';

const REFRESH_MS = 50;

/** A button's label and action. */
type Offer = readonly [label: string, action: () => unknown];

/** What can be done here. Each has its own button, so that none stands in the way of another. The room may refuse it. */
function offersOf(room: Room): Record<'crate' | 'give' | 'gate', Offer | undefined> {
  const here = room.predict(Steer).state.position;
  const inReach = ({ position }: { position: Point }): boolean => distance(here, position) <= REACH;
  const carried = room.character.children.find((child) => child.is(Crate));
  const crate = [...room.world.query(Crate)].find((each) => !each.parent && inReach(each));
  const to = [...room.world.query(MainCharacter)].find(
    (each) => !each.isMine && each.owner?.connected && inReach(each),
  );
  const gate = gateAt(placeOf(room.area), here);
  return {
    crate: carried
      ? ['Drop the crate', () => room.call(PutDown).catch(explain)]
      : crate && [`Pick up the crate (${crate.worth} gold)`, () => room.call(PickUp, { crate }).catch(explain)],
    give: carried && to && [`Hand it to ${to.owner?.name}`, () => room.call(HandOver, { to }).catch(explain)],
    gate: gate && [`Enter the ${gate.to}`, () => room.send(TakeGate)],
  };
}

/** Crates and gates. */
export function startInteraction(room: Room): void {
  const ids = ['crate', 'give', 'gate'] as const;
  for (const id of ids) onPress(id, () => offersOf(room)[id]?.[1]());
  const timer = setInterval(() => {
    const offers = room.status === 'connected' ? offersOf(room) : undefined;
    for (const id of ids) {
      byId(id, HTMLElement).hidden = !offers?.[id];
      show(`${id}-label`, offers?.[id]?.[0] ?? '');
    }
    if (room.status === 'closed') clearInterval(timer);
  }, REFRESH_MS);
}
