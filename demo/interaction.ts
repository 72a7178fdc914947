import { MainCharacter } from 'shapewire';
import { Crate, HandOver, Pose } from '../shapes/index.ts';
import { AREAS, ahead, distance, GATE, isInside, type Point, REACH } from '../shapes/map.ts';
import { WALK_SPEED } from '../shapes/movement.ts';
import { onKey, show, toastError } from './dom.ts';
import type { Room } from './types.ts';

const ARM = 1.4;

interface Action {
  readonly label: string;
  run(): Promise<unknown>;
}

/** What the E key would do here. Each is a request, which the room may refuse. */
function actionAt(room: Room, here: Point): Action | undefined {
  const inReach = ({ position }: { position: Point }): boolean => distance(here, position) <= REACH;
  const crates = [...room.world.query(Crate)];
  const carried = crates.find((crate) => crate.isMine);
  if (carried) {
    const to = [...room.world.query(MainCharacter)].find((other) => !other.isMine && inReach(other));
    if (to) return { label: `Hand it to ${to.owner?.name}`, run: () => room.call(HandOver, { crate: carried, to }) };
    return { label: 'Put the crate down, or carry it to the camp for gold', run: () => room.release(carried) };
  }
  const lying = crates.find((crate) => !crate.owner && inReach(crate));
  if (lying) return { label: 'Pick up the crate', run: () => room.requestOwnership(lying) };
  const beyond = AREAS.find((name) => name !== room.area?.name);
  if (beyond && isInside(GATE, here)) return { label: `Enter the ${beyond}`, run: () => room.requestArea(beyond) };
  return undefined;
}

/** Crates and the gate. */
export function startInteraction(room: Room, here: () => Point, isWalking: () => boolean): void {
  onKey('KeyE', () => actionAt(room, here())?.run().catch(toastError));
  room.onTick(() => show('prompt', actionAt(room, here())?.label ?? ''));

  // Pulled only for a crate that this client owns, which is the one that it carries.
  room.map(Pose, {
    pull: () => ({
      position: ahead(here(), room.character.aim, ARM),
      yaw: (room.character.aim * 180) / Math.PI,
      speed: isWalking() ? WALK_SPEED : 0,
    }),
  });
}
