import {
  archetype,
  catalog,
  codec,
  command,
  event,
  field,
  input,
  MainCharacter,
  mixin,
  predicted,
  rpc,
} from 'shapewire';
import { GRID, SPEED } from './netcode.ts';
import { simulatedGame } from './simulation.ts';

export const BULLET_SPEED = 20;
export const WALL = 60;
export const COOLDOWN_STEPS = 12;
const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;

/** Bullets fly east to a wall. Each has its gunner's serial number, so that a test can tell which is drawn. */
export function gunneryGame(travel: 'segments' | 'datagrams' = 'segments') {
  const Gunner = mixin('Gunner', {
    ...server,
    extends: [MainCharacter],
    fields: { position: field(codec.pos2).motion(), cooldown: codec.u8, fired: codec.u32, jammed: codec.bool },
  });
  const Bullet = archetype('Bullet', {
    ...server,
    replicated: travel === 'segments' ? 'reliable' : 'unreliable',
    fields: {
      position: travel === 'segments' ? field(codec.pos2).motion() : field(codec.pos2).position(),
      speed: field(codec.f32).notSent().default(BULLET_SPEED),
      serial: codec.u32,
      shooter: codec.entityRef,
    },
  });
  const Bang = event('Bang', { fields: { serial: codec.u32 } });

  function fly(bullet, seconds: number): boolean {
    bullet.position.x += bullet.speed * seconds;
    return bullet.position.x < WALL;
  }
  function shoot(maker, position, serial: number, shooter): void {
    maker.spawn(Bullet, { position, serial, shooter });
    maker.emit(Bang, { serial });
  }

  const makes = [predicted(Bullet, fly), predicted(Bang)];
  const Walk = input('Walk', {
    fields: { x: codec.snorm(8), fire: codec.bool },
    predicts: [Gunner.field.position, Gunner.field.cooldown, Gunner.field.fired, Gunner.field.jammed],
    makes,
    step(gunner, { x, fire }, seconds, context) {
      if (gunner.cooldown > 0) gunner.cooldown--;
      if (fire && gunner.cooldown === 0 && !gunner.jammed) {
        gunner.cooldown = COOLDOWN_STEPS;
        shoot(context, gunner.position, ++gunner.fired, context.self);
      }
      gunner.position.x += x * SPEED * seconds;
    },
  });
  const Throw = command('Throw', { fields: { serial: codec.u32 }, makes, rate: 10, burst: 10 });
  const Lob = rpc('Lob', { fields: { serial: codec.u32 }, makes });
  return {
    Gunner,
    Bullet,
    Bang,
    Walk,
    Throw,
    Lob,
    fly,
    shoot,
    game: catalog({ Gunner, Bullet, Bang, Walk, Throw, Lob }),
  };
}

/** A room of that game whose bullets fly. `move` may take the place of their flight. */
export async function gunnery(shapes: ReturnType<typeof gunneryGame>, options = {}, move = shapes.fly) {
  const { sim, room, world } = await simulatedGame(shapes.game, { grid: GRID }, options);
  room.onTick = (seconds) => {
    for (const bullet of world.query(shapes.Bullet)) if (!move(bullet, seconds)) world.delete(bullet);
  };
  return { sim, room, world };
}

/** Notes all that a client draws of bullets, and each bang that it hears. Call `frame` on every frame. */
export function watch(client, { Bullet, Bang }) {
  const [sprites, bangs, drawnBangs] = [[], [], []];
  const spriteOf = new Map();
  client.drawn.bind(Bullet, {
    create(bullet) {
      const sprite = { serial: bullet.serial, xs: [], bullet, left: undefined };
      sprites.push(sprite);
      spriteOf.set(bullet, sprite);
      return sprite;
    },
  });
  client.drawn.onLeave(Bullet, (bullet, reason) => (spriteOf.get(bullet).left = reason));
  client.on(Bang, ({ serial }) => bangs.push(serial));
  client.drawn.on(Bang, ({ serial }) => drawnBangs.push(serial));
  const frame = () => {
    client.update();
    for (const bullet of client.drawn.query(Bullet)) spriteOf.get(bullet).xs.push(bullet.position.x);
  };
  return { sprites, bangs, drawnBangs, frame };
}
