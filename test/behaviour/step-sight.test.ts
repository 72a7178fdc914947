// A client chooses when to drop and to stop reading, so neither may change what its steps find in the room.
import { archetype, catalog, codec, field, input, MainCharacter, mixin } from 'shapewire';
import { describe, expect, it } from 'vitest';
import { frames, GRID } from '../support/netcode.ts';
import { simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const position = field(codec.pos2).position();
const Body = mixin('Body', { ...server, extends: [MainCharacter], fields: { position, steps: codec.u32 } });
const Post = archetype('Post', { ...server, fields: { position } });
const Mural = archetype('Mural', { ...server, fields: { paint: codec.blob(100_000) } });

/** `found` has what each of the room's steps has found. */
async function start() {
  const found: string[] = [];
  let lastFound: unknown;
  const Look = input('Look', {
    fields: { x: codec.u8 },
    predicts: [Body.field.steps],
    reads: [Post.field.position],
    step(body, _, __, context) {
      body.steps++;
      lastFound = context.query(Post).map(({ position }) => position.x);
    },
  });
  const game = catalog({ Body, Post, Mural, Look });
  const { sim, room, world } = await simulatedGame(game, { grid: GRID, viewRadius: 50 });
  room.handle(Look, () => void found.push(String(lastFound)));
  const [near, far] = [10, 500].map((x) => world.create(Post, { position: { x, y: 0 } }));
  const client = await sim.join({ latency: 100 });
  const me = client.predict(Look);
  const play = (ms: number) => frames(sim, ms, () => me.update({ x: 0 }));
  await play(1000);
  const foundDuring = async (run: () => Promise<unknown>) => {
    found.length = 0;
    await run();
    return [...new Set(found)];
  };
  const fallBehind = async () => {
    const mural = world.create(Mural);
    room.onTick = () => void (mural.paint = new Uint8Array(100_000).fill(world.tick));
    sim.link(client).reading = false;
    await play(3000);
  };
  return { sim, world, client, player: sim.playerOf(client), near, far, play, foundDuring, fallBehind };
}

describe("the room's step finds what is near, and nothing far,", () => {
  it('through a drop and a reconnection', async () => {
    const { sim, client, play, foundDuring } = await start();
    sim.link(client).drop(1000);
    expect(await foundDuring(() => play(4000))).toEqual(['10']);
    expect(client.status).toBe('connected');
  });

  it('for a client that has stopped reading', async () => {
    const { sim, world, near, far, play, foundDuring, fallBehind } = await start();
    await fallBehind();
    [near.position.x, far.position.x] = [400, 20];
    await sim.tick();
    expect(await foundDuring(() => play(500))).toEqual(['20']);
    world.create(Post, { position: { x: 30, y: 0 } });
    await sim.tick();
    expect(await foundDuring(() => play(500))).toEqual(['20,30']);
  });

  it('from the first step after its body is teleported', async () => {
    const { world, player, play, foundDuring } = await start();
    world.teleport(player.character, { x: 490, y: 0 });
    const found = await foundDuring(() => play(500));
    expect(found.filter((each) => !each.includes('500'))).toEqual([]);
    expect(found.at(-1)).toBe('500');
  });

  it('from the first step after another is teleported', async () => {
    const { world, near, far, play, foundDuring } = await start();
    world.teleport(near, { x: 300, y: 0 });
    world.teleport(far, { x: 5, y: 0 });
    expect(await foundDuring(() => play(500))).toEqual(['5']);
  });

  it('from the first step after a move to another area', async () => {
    const { sim, world, player, near, play, foundDuring } = await start();
    const cave = world.createArea('cave');
    world.delete(near);
    world.create(Post, { position: { x: 7, y: 0 } }, { scope: cave });
    await sim.tick();
    world.move(player, cave);
    expect(await foundDuring(() => play(500))).toEqual(['7']);
  });

  it("by its view's own centres and radius", async () => {
    const { sim, world, client, player, play, foundDuring } = await start();
    world.setView(player, { centre: { x: 420, y: 0 }, radius: 100 });
    await sim.tick();
    sim.link(client).drop(5000);
    expect(await foundDuring(() => play(1000))).toEqual(['500']);
  });
});

it('a step does not find a new entity that is hidden before its first tick ends', async () => {
  const { sim, world, play, foundDuring } = await start();
  const trap = world.create(Post, { position: { x: 3, y: 0 } });
  sim.room.onTick = () => world.showTo(trap, 'owner');
  expect(await foundDuring(() => play(500))).toEqual(['10']);
});
