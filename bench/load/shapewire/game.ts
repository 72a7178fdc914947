import { archetype, catalog, codec, command, event, field, MainCharacter, mixin } from 'shapewire';
import { type Setup, WORLD } from '../rules.ts';

export const Body = mixin('Body', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  extends: [MainCharacter],
  fields: {
    position: field(codec.pos3).motion({ tolerance: WORLD.error }),
    yaw: codec.angle(8),
    hp: codec.u8,
    name: codec.interned(32),
  },
});
export const Pose = mixin('Pose', {
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  extends: [MainCharacter],
  fields: { lean: codec.u8 },
});
export const Creature = archetype('Creature', { replicated: 'reliable', includes: [Body] });
export const Steer = command('Steer', { fields: { yaw: codec.angle(16) } });
export const Mark = event('Mark', { fields: { tick: codec.u32 } });

const posed = catalog({ Body, Pose, Creature, Steer, Mark });
const plain = catalog({ Body, Creature, Steer, Mark });

export type LoadGame = typeof posed;

/** Without poses the catalog has no unreliable shape, and `lean` is neither read nor written. */
export const gameFor = ({ poses }: Setup): LoadGame => (poses === 'none' ? (plain as unknown as LoadGame) : posed);
