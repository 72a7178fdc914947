import { archetype, codec, command, event, field, input, MainCharacter, type Maker, mixin, predicted } from 'shapewire';
import type { ClientRoom } from 'shapewire/client';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Placed = mixin('Placed', {
  ...server,
  extends: [MainCharacter],
  fields: { position: field(codec.pos2).motion() },
});
const Bullet = archetype('Bullet', {
  ...server,
  includes: [Placed],
  fields: { speed: codec.f32, shooter: codec.entityRef },
});
const Bang = event('Bang', { fields: { loud: codec.bool } });

const makes = [
  predicted(Bullet, (bullet, seconds) => (bullet.position.x += bullet.speed * seconds) < 9),
  predicted(Bang),
];
// @ts-expect-error a bullet has no such field
predicted(Bullet, (bullet) => bullet.weight);
// @ts-expect-error an event does not move
predicted(Bang, () => {});

function shoot(maker: Maker): void {
  maker.spawn(Bullet, { position: { x: 0, y: 0 }, speed: 3 });
  maker.emit(Bang, { loud: true });
  // @ts-expect-error a speed is a number
  maker.spawn(Bullet, { speed: 'fast' });
  // @ts-expect-error a bullet has no such field
  maker.spawn(Bullet, { weight: 1 });
  // @ts-expect-error loud is a boolean
  maker.emit(Bang, { loud: 1 });
}

input('Fight', {
  fields: { aim: codec.f32, fire: codec.bool },
  predicts: [Placed.field.position],
  makes,
  idle: ({ aim }) => ({ aim }),
  step({ position }, _input, _seconds, context) {
    context.spawn(Bullet, { position, shooter: context.self });
    shoot(context);
  },
});

declare const room: ClientRoom;
room.send(command('Throw', { makes }), {}, shoot);
