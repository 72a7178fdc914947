import {
  archetype,
  catalog,
  codec,
  command,
  input,
  local,
  MainCharacter,
  mixin,
  Player,
  predicted,
  Refusal,
} from 'shapewire';
import { describe, expect, it } from 'vitest';
import { BULLET_SPEED, gunnery, gunneryGame, WALL, watch } from '../support/gunnery.ts';
import { frames, GRID, stepsOf } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const shapes = gunneryGame();
const { Gunner, Bullet, Bang, Walk, Throw, Lob, fly, shoot } = shapes;
const FRAME_FLIGHT = BULLET_SPEED / 60;

async function start(move = fly) {
  const { sim, room, world } = await gunnery(shapes, { quiet: true }, move);
  const [client, bystander] = [await sim.join({ latency: 150 }), await sim.join({ latency: 50 })];
  await sim.advance(1000);
  const [own, other] = [watch(client, shapes), watch(bystander, shapes)];
  const me = client.predict(Walk);
  const play = (ms, fire = false) =>
    frames(sim, ms, () => {
      me.update({ x: 0, fire });
      own.frame();
      other.frame();
    });
  await play(300);
  const foresee = (serial) => (maker) => shoot(maker, me.state.position, serial, client.character);
  const real = sim.playerOf(client).character;
  return { sim, room, world, client, bystander, me, own, other, real, play, foresee, click: () => play(16, true) };
}

describe('a shot that a step makes', () => {
  it('shows on the frame of the click, and is the same drawn object once it is the room’s', async () => {
    const { world, client, me, own, other, real, play } = await start();
    me.update({ x: 0, fire: true });
    const [{ bullet, xs }] = own.sprites;
    expect([bullet.position, bullet.serial, bullet.netId]).toEqual([{ x: 0, y: 0 }, 1, 0]);
    expect(bullet.shooter.netId).toBe(client.character.netId);
    expect([own.bangs, own.drawnBangs, client.world.query(Bullet).count]).toEqual([[1], [1], 0]);

    await play(600);
    const made = world.query(Bullet).first();
    expect([made.owner, made.shooter]).toEqual([null, real]);
    expect(client.drawn.get(made.netId)).toBe(bullet);
    expect(client.smooth(client.world.get(made.netId))).toBe(bullet);

    await play(3000);
    for (const step of stepsOf(xs)) expect(Math.abs(step / FRAME_FLIGHT - 0.875)).toBeLessThan(0.2);
    for (const { sprites, bangs, drawnBangs } of [own, other])
      expect([sprites.length, bangs, drawnBangs]).toEqual([1, [1], [1]]);
    expect(own.sprites[0].left).toBe('deleted');
  });

  it('gives up its lead, and is then drawn at the render time', async () => {
    const { client, own, play, click } = await start();
    await click();
    await play(2700);
    const [{ bullet }] = own.sprites;
    const { timeline } = client.parts;
    expect(bullet.position).toEqual(
      timeline.sampled(bullet.$row, bullet.$row.table.fieldOf.get(Bullet.field.position)),
    );
    expect(bullet.position.x).toBeGreaterThan(40);
  });

  it('goes if the room’s step does not make it', async () => {
    const { own, other, real, play, click } = await start();
    real.jammed = true;
    await click();
    await play(500);
    expect(own.sprites).toMatchObject([{ left: 'refused' }]);
    expect([own.bangs, other.bangs, other.sprites]).toEqual([[1], [], []]);
  });

  it('goes if it is refused with the last input before a pause', async () => {
    const { sim, own, real, click } = await start();
    real.jammed = true;
    await click();
    await sim.advance(500);
    expect(own.sprites).toMatchObject([{ left: 'refused' }]);
  });

  it('is paired with one that the room makes a few steps later', async () => {
    const { own, real, play } = await start();
    real.cooldown = 10;
    await play(150, true);
    await play(1000);
    expect([real.fired, own.sprites.length, own.bangs]).toEqual([1, 1, [1]]);
    expect(own.sprites[0].left).toBeUndefined();
  });

  it('comes from the room if the client did not foresee it', async () => {
    const { own, real, play, click } = await start();
    real.jammed = true;
    await play(400);
    real.jammed = false;
    await click();
    expect(own.sprites).toEqual([]);
    await play(600);
    expect([own.sprites.length, own.bangs, own.drawnBangs]).toEqual([1, [1], [1]]);
  });

  it('ends at a wall that `move` knows, even before the room has heard of it', async () => {
    const { own, real, play, click } = await start();
    real.position.x = WALL - 1.5;
    await play(1500);
    await click();
    await play(1000);
    expect(own.sprites).toMatchObject([{ left: 'deleted' }]);
    expect(Math.max(...own.sprites[0].xs)).toBeLessThanOrEqual(WALL + 0.5);
  });

  it('is drawn again if the room’s flies on where `move` ended it', async () => {
    const { own, real, play, click } = await start((bullet, seconds) => fly(bullet, seconds) || true);
    real.position.x = WALL - 5;
    await play(1500);
    await click();
    await play(2000);
    expect(own.sprites.map(({ left }) => left)).toEqual(['deleted', undefined]);
    expect(own.sprites[1].xs.at(-1)).toBeGreaterThan(WALL + 20);
  });

  it('goes as soon as the client hears that it has hit something', async () => {
    const { own, play, click } = await start((bullet, seconds) => fly(bullet, seconds) && bullet.position.x < 10);
    await click();
    await play(1500);
    expect(own.sprites).toMatchObject([{ left: 'deleted' }]);
    expect(own.sprites[0].xs.at(-1)).toBeLessThan(10 + BULLET_SPEED * 0.22);
  });

  it('ends where the room’s has stuck', async () => {
    const { own, play, click } = await start((bullet, seconds) => bullet.position.x > 9.5 || fly(bullet, seconds));
    await click();
    await play(2500);
    expect(own.sprites[0].xs.at(-1)).toBeCloseTo(10, 1);
  });

  it.each(['as it is created', 'on its first tick'])('goes if the room deletes it %s', async (when) => {
    const { world, own, play, click } = await start(() => false);
    if (when === 'as it is created') world.onCreate(Bullet, (bullet) => world.delete(bullet));
    await click();
    await play(600);
    expect(own.sprites).toMatchObject([{ left: when === 'as it is created' ? 'refused' : 'deleted' }]);
  });

  it('is not left behind, or doubled, by a drop', async () => {
    const { sim, client, own, play, click } = await start();
    await click();
    await play(120);
    sim.link(client).drop(100);
    let most = 0;
    await frames(sim, 2000, () => (most = Math.max(most, client.drawn.query(Bullet).count)));
    expect([most, client.drawn.query(Bullet).first().netId > 0, own.bangs]).toEqual([1, true, [1]]);
  });

  it('goes as soon as the client hears that it had lost its body before the click', async () => {
    const { sim, world, client, own, play, click } = await start();
    world.control(sim.playerOf(client), world.create(Bullet, { speed: 0 }));
    await click();
    await play(300);
    expect(own.sprites[0]).toMatchObject({ serial: 1, left: 'refused' });
  });

  it('jumps when the room teleports it', async () => {
    const { world, own, play, click } = await start();
    await click();
    await play(500);
    world.teleport(world.query(Bullet).first(), { x: -200, y: 0 });
    await play(700);
    const [{ xs }] = own.sprites;
    expect(xs.at(-1)).toBeLessThan(-180);
    expect(stepsOf(xs).filter((step) => step < -1e-6)).toHaveLength(1);
  });

  it('names its gunner on the tick of a teleport', async () => {
    const { room, world, client, real, play, click } = await start();
    room.handle(Throw, ({ character }) => world.teleport(character, { x: 5, y: 0 }));
    client.send(Throw, { serial: 0 });
    await click();
    await play(400);
    expect(world.query(Bullet).first().shooter).toBe(real);
  });

  it('is made in its gunner’s area, and heard only by those who see them', async () => {
    const { sim, world, client, own, other, play, click } = await start();
    const cave = world.createArea('cave');
    world.move(sim.playerOf(client), cave);
    await play(500);
    await click();
    await play(600);
    expect(world.query(Bullet).first().scope).toBe(cave);
    expect([own.sprites.length, other.sprites, other.bangs]).toEqual([1, [], []]);
  });
});

describe('a shot that a handler makes', () => {
  const accept = (sender, { serial }) => shoot(sender, sender.character.position, serial, sender.character);

  it('is the room’s own, wherever the client showed it', async () => {
    const { room, world, client, own, other, play } = await start();
    room.handle(Throw, (sender, { serial }) => {
      sender.spawn(Bullet, { serial }).position.y = 1;
    });
    client.send(Throw, { serial: 5 }, (maker) => {
      for (const serial of [77, 78]) maker.spawn(Bullet, { serial, position: { x: 0, y: 3 } });
    });
    await play(1200);
    expect([...world.query(Bullet)].map(({ serial, position }) => [serial, position.y])).toEqual([[5, 1]]);
    expect(own.sprites.map(({ left }) => left)).toEqual([undefined, 'refused']);
    expect(own.sprites[0].bullet.serial).toBe(5);
    expect(own.sprites[0].bullet.position.y).toBeCloseTo(1, 1);
    expect(other.sprites).toHaveLength(1);
  });

  it.each([
    ['refuses', () => new Refusal('noAmmo')],
    ['fails after making it', (...given) => accept(...given) ?? new Error('oops')],
  ])('goes if the handler %s', async (_, problem) => {
    const { room, client, own, other, play, foresee } = await start();
    room.handle(Throw, (...given) => {
      throw problem(...given);
    });
    client.onRefusal(() => {});
    client.send(Throw, { serial: 5 }, foresee(5));
    await play(400);
    expect(own.sprites).toMatchObject([{ left: 'refused' }]);
    expect([own.bangs, other.bangs, other.sprites]).toEqual([[5], [], []]);
  });

  it('goes if the gate refuses its command', async () => {
    const { room, client, own, play, foresee } = await start();
    room.handle(Throw, accept);
    client.onRefusal(() => {});
    for (let serial = 1; serial <= 12; serial++) client.send(Throw, { serial }, foresee(serial));
    await play(400);
    expect(own.sprites.filter(({ left }) => left).map(({ serial }) => serial)).toEqual([11, 12]);
    expect(own.sprites).toHaveLength(12);
  });

  it('waits for a call’s handler that takes its time', async () => {
    const { room, client, own, play, foresee } = await start();
    let resolve = () => {};
    const promise = new Promise<void>((settle) => (resolve = settle));
    room.handle(Lob, (...given) => promise.then(() => accept(...given)));
    room.handle(Throw, accept);
    const answered = client.call(Lob, { serial: 5 }, foresee(5));
    client.send(Throw, { serial: 6 }, foresee(6));
    await play(400);
    resolve();
    await play(600);
    await answered;
    expect([own.sprites.map(({ left }) => left), own.bangs]).toEqual([
      [undefined, undefined],
      [5, 6],
    ]);
    expect(own.sprites.every(({ bullet }) => bullet.netId > 0)).toBe(true);
  });

  it('is not made for a sender who has left, whose area would be unknown', async () => {
    const { sim, room, world, client, play } = await start();
    let resolve = () => {};
    const promise = new Promise<void>((settle) => (resolve = settle));
    room.handle(Throw, ({ spawn }) => promise.then(() => spawn(Bullet)));
    world.move(sim.playerOf(client), world.createArea('cave'));
    client.send(Throw, { serial: 5 });
    await play(400);
    await sim.until(client.leave());
    await sim.advance(200);
    resolve();
    await sim.advance(200);
    expect([world.query(Bullet).count, room.stats.errors, room.stats.refusals]).toEqual([0, 0, { left: 1 }]);
  });

  it('plays its effect once if its command is sent again after a drop', async () => {
    const { sim, room, client, own, other, play, foresee } = await start();
    room.handle(Throw, accept);
    client.send(Throw, { serial: 5 }, foresee(5));
    sim.link(client).drop(300);
    await play(2500);
    expect([own.bangs, other.bangs, client.drawn.query(Bullet).count]).toEqual([[5], [5], 1]);
  });

  it('reaches a sender that showed nothing as it does everyone else', async () => {
    const { room, client, own, play } = await start();
    room.handle(Throw, accept);
    client.send(Throw, { serial: 5 });
    await play(600);
    expect([own.sprites.length, own.bangs, own.drawnBangs]).toEqual([1, [5], [5]]);
  });
});

it('`move` gets the default of a `local()` field', async () => {
  const Piercing = mixin('Piercing', { extends: [Bullet], fields: { pierced: local(() => new Set()) } });
  const Fire = command('Fire', { makes: [predicted(Bullet, ({ pierced }) => pierced.size > 0)] });
  const { sim } = await simulatedGame(catalog({ Bullet, Bang, Piercing, Fire }), { grid: GRID });
  const client = await sim.join({ latency: 400 });
  await sim.advance(1000);
  const { sprites, frame } = watch(client, shapes);
  client.onRefusal(() => {});
  client.send(Fire, {}, ({ spawn }) => spawn(Bullet));
  await frames(sim, 200, frame);
  expect(sprites).toMatchObject([{ left: 'deleted' }]);
});

describe('mistakes', () => {
  const stepping = (step, makes) => {
    const Act = input('Act', { fields: { go: codec.bool }, predicts: [Gunner.field.fired], makes, step });
    return { Act, game: catalog({ Gunner, Bullet, Bang, Act }) };
  };

  it('a step that throws makes nothing, on either end', async () => {
    const { Act, game } = stepping(
      (_, { go }, __, context) => {
        if (go) context.spawn(Bullet);
        if (go) context.emit(Bang, { serial: 1 });
      },
      [predicted(Bullet)],
    );
    const { sim, room, world } = await simulatedGame(game, { grid: GRID }, { quiet: true });
    const client = await sim.join();
    await sim.advance(200);
    expect(() => client.predict(Act).update({ go: true })).toThrow('Act needs predicted(Bang) in its `makes`');
    client.predict(Act).update({ go: false });
    await sim.advance(200);
    expect([room.stats.errors, world.query(Bullet).count, client.drawn.query(Bullet).count]).toEqual([1, 0, 0]);
  });

  it.each([
    ['a local archetype', () => predicted(archetype('Puff')), 'badOption'],
    ['a player', () => predicted(Player), 'badOption'],
    ['a character', () => predicted(MainCharacter), 'badOption'],
    ['a command', () => predicted(Throw), 'badOption'],
    ['an archetype by itself', () => command('Drop', { makes: [Bullet] }), 'badOption'],
    ['a command that coalesces', () => command('Drop', { makes: [predicted(Bang)], coalesce: 'latest' }), 'badOption'],
    ['what the catalog lacks', () => catalog({ Drop: command('Drop', { makes: [predicted(Bang)] }) }), 'notInCatalog'],
  ])('%s is refused', (_, declare, code) => expect(declare).toThrow(expect.objectContaining({ code })));
});
