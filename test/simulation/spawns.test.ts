import assert from 'node:assert/strict';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Timeline } from '../../client-sdk/drawn/timeline.ts';
import { Flight } from '../../client-sdk/making/flight.ts';
import { Guesses } from '../../client-sdk/making/guesses.ts';
import { BULLET_SPEED, gunnery, gunneryGame, WALL, watch } from '../support/gunnery.ts';
import { BAD_LINK, frames, stepsOf } from '../support/netcode.ts';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 2) }, (_, i) => i + 1);
const FRAME_FLIGHT = BULLET_SPEED / 60;
const FRAMES_A_TICK = 3;
/** Serial numbers from here on are thrown by command. */
const THROWN = 1000;

/**
 * One player runs about and fires, by input and by command, and another watches. The room shoves the gunner now and
 * then, so that some shots leave from the wrong place. Throws if anything is drawn or heard wrongly.
 */
async function play(seed: number, travel: 'segments' | 'datagrams', datagrams: boolean) {
  const shapes = gunneryGame(travel);
  const { Bullet, Walk, Throw, shoot } = shapes;
  const { sim, room, world } = await gunnery(shapes, { seed });
  const made = [];
  world.onCreate(Bullet, ({ serial }) => void made.push(serial));
  room.handle(Throw, (sender, { serial }) => shoot(sender, sender.character.position, serial, sender.character));
  const clients = [await sim.join({ ...BAD_LINK, datagrams }), await sim.join({ ...BAD_LINK, datagrams })];
  await sim.advance(2000);
  const [gunner] = clients;
  const [own, other] = clients.map((client) => watch(client, shapes));
  const me = gunner.predict(Walk);
  let keys = { x: 0, fire: false };
  let thrown = THROWN;
  await frames(sim, 16_000, (frame) => {
    const isPlaying = frame < 600;
    if (sim.random() < 0.05) keys = { x: sim.random() * 2 - 1, fire: sim.random() < 0.6 };
    if (sim.random() < 0.01) sim.playerOf(gunner).character.position.x += sim.random() * 2 - 1;
    const { position, fired } = me.update(isPlaying ? keys : { x: 0, fire: false });
    if (isPlaying && sim.random() < 0.03) {
      const serial = ++thrown;
      gunner.send(Throw, { serial }, (maker) => shoot(maker, position, serial, gunner.character));
    }
    own.frame();
    other.frame();
    assert.equal(new Set(own.sprites.map(({ serial }) => serial)).size, fired + thrown - THROWN, 'a shot came late');
  });

  assert.ok(made.length > 15);
  const sorted = (serials) => serials.toSorted((a, b) => a - b);
  for (const { sprites, bangs, drawnBangs } of [own, other]) {
    assert.deepEqual(sorted(sprites.map(({ serial }) => serial)), sorted(made), 'a shot was not drawn exactly once');
    for (const heard of [bangs, drawnBangs])
      assert.deepEqual(sorted(heard), sorted(made), 'an effect did not play once');
  }
  const sprites = [...own.sprites, ...other.sprites];
  const steps = sprites.flatMap(({ xs }) => stepsOf(xs));
  // A shot whose last datagram is lost waits, for anyone, and makes that up on its last tick.
  const even = own.sprites.flatMap(({ xs }) => stepsOf(travel === 'segments' ? xs : xs.slice(0, -FRAMES_A_TICK)));
  const least = steps.reduce((a, b) => Math.min(a, b)) / FRAME_FLIGHT;
  const most = even.reduce((a, b) => Math.max(a, b)) / FRAME_FLIGHT;
  assert.ok(least > -1e-6, 'a shot moved backwards');
  assert.ok(most < 2 && own.sprites.every(({ xs }) => Math.max(...stepsOf(xs)) < 4 * FRAME_FLIGHT), 'a shot jumped');
  for (const { xs, left } of sprites) assert.ok(left === 'deleted' && xs.at(-1) > WALL - 3, 'a shot went early');
  await sim.close();
  return { shots: made.length, least, most };
}

describe.each([
  ['segments', true],
  ['segments', false],
  ['datagrams', true],
] as const)('on a link of 150 ms with jitter and loss, with positions as %s (datagrams: %s)', (travel, datagrams) => {
  it('a predicted shot shows at once, is drawn once and never backwards, and its effect plays once', async () => {
    const results = [];
    for (const seed of SEEDS)
      results.push(
        await play(seed, travel, datagrams).catch((cause) =>
          Promise.reject(new Error(`seed ${seed}: ${cause.message}`, { cause })),
        ),
      );
    const shots = results.reduce((sum, each) => sum + each.shots, 0);
    const [least, most] = [
      Math.min(...results.map((each) => each.least)),
      Math.max(...results.map((each) => each.most)),
    ];
    if (process.env.SEEDS) console.log(travel, { datagrams, shots, least, most });
    expect(shots).toBeGreaterThan(SEEDS.length * 30);
  }, 900_000);
});

describe('those checks fail', () => {
  const { hear } = Guesses.prototype;
  const { read } = Flight.prototype;

  it.each([
    ['a shot was not drawn exactly once', Timeline, 'merge', () => {}],
    [
      'a shot moved backwards',
      Flight,
      'read',
      function (field) {
        return this.row.slot > 0 ? undefined : read.call(this, field);
      },
    ],
    [
      'an effect did not play once',
      Guesses,
      'hear',
      function (...note) {
        return hear.apply(this, note) && false;
      },
    ],
    ['a shot came late', Guesses, 'stepped', () => {}],
  ])('with "%s" when that is planted', async (complaint, Class, method, fault) => {
    const planted = vi.spyOn(Class.prototype, method).mockImplementation(fault);
    onTestFinished(() => planted.mockRestore());
    await expect(play(1, 'segments', true)).rejects.toThrow(complaint);
  });
});
