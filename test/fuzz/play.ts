import { Refusal } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import * as shapes from './game.ts';
import { type Random, randomFrom } from './random.ts';

const { Aim, Ban, Crate, Echo, Ghost, Marker, Order, Pose, Sampler, Shake, Shoot, Spark, Stone } = shapes;
const { game, sample, Tell, Told, Walk, Walker } = shapes;

const OPTIONS = { grid: { min: -100, max: 100, axes: 'xy' }, viewRadius: 40 } as const;
/** So that the parsers, and not the limits, meet most packets. Few texts make the server start its list again. */
const LAX = { bytesPerSecond: 2 ** 30, messageRate: 1e6, messageBurst: 1e6, refusalsPerSecond: 1e6, internedTexts: 6 };
const ROOMS = { lax: replicatedRoom(game, { ...OPTIONS, limits: LAX }), strict: replicatedRoom(game, OPTIONS) };

const ignore = () => {};

function furnish(room, heard) {
  const { world } = room;
  world.createCell(world.createArea('cave'), 'pit');
  room.onMoveRequest = () => true;
  room.onOwnershipRequest = (_, entity) => entity.owner === null && entity.is(Crate);
  const handle = (message, run = ignore) =>
    room.handle(message, (sender, payload) => {
      heard.push({ message, sender, payload });
      return run(sender, payload);
    });
  room.checkWrite(Crate.field.items, ignore);
  room.checkWrite(Crate.field.notes, ignore);
  for (const message of [Aim, Ban, Shake, Walk]) handle(message);
  handle(Tell, (_, payload) => room.emit(Told, payload, 'everyone'));
  handle(Shoot, ({ asSeen }, { at }) => void (at?.is(Walker) && asSeen(at, Walker.field.position)));
  handle(Echo, (_, payload) => payload);
  handle(Order, async (_, { lines }) => {
    if (lines.length === 0) throw new Refusal('emptyOrder', 'order something');
    return { count: lines.length };
  });
}

/** What a game does on its client. Each is kept, so that a replay can do the same at the same point. */
function clientActions(random: Random, crateId: number, samplerId: number) {
  const seed = random.below(2 ** 31);
  const values = (client) => sample(randomFrom(seed), [client.character]);
  const crate = (client) => client.world.get(crateId);
  const sampler = (client) => client.world.get(samplerId);
  const newCrate = { weight: 3, secret: 'key', items: [{ count: 1, rare: true }], notes: [['a', null]] };
  const editCollections = (client) => {
    const stop = client.map(Crate, {
      pull(entity, { items, notes }) {
        if (entity !== crate(client)) return;
        if (items.count > 2) items.removeAt(0);
        items.insert(0, { count: 2, rare: false });
        items.set(0, { count: 9, rare: true });
        if (!notes.remove('me')) notes.set('me', client.character);
      },
    });
    client.update();
    stop();
  };
  return [
    (client) => client.send(Tell, values(client)),
    (client) => client.call(Echo, values(client)),
    (client) => client.requestOwnership(crate(client)),
    (client) => client.world.create(Crate, newCrate).override(Crate.field.weight, 4),
    (client) => client.call(Order, { lines: [{ item: 'nail', weight: 100 }] }),
    (client) => client.call(Order, { lines: [] }),
    editCollections,
    (client) => client.send(Shake, { crate: crate(client) }),
    (client) => client.requestArea('cave'),
    (client) => client.send(Ban),
    (client) => client.requestCell('pit'),
    (client) => Object.entries(values(client)).map(([name, value]) => sampler(client).override(name, value)),
    (client) => client.send(Aim, { at: 1 }),
    (client) => crate(client).override(Crate.field.weight, 100),
    (client) => crate(client).override(Crate.field.position, { x: 2, y: 1 }),
    editCollections,
    (client) => client.send(Shoot, { at: client.world.query(Walker).first() ?? null }),
    (client) => client.world.delete(client.world.create(Crate, newCrate)),
    (client) => client.requestCell('pit', false),
    (client) => client.release(crate(client)),
    (client) => client.requestArea(null),
    (client) => client.requestOwnership(crate(client)),
    (client) => sampler(client).override('f32', 1e38),
  ].map((action) => (client) => Promise.resolve(action(client)).catch(ignore));
}

/** One tick's worth of the server's own doings. */
function stir(room, random: Random, player) {
  const { world } = room;
  const walkers = [...world.query(Walker)];
  for (const walker of walkers) {
    if (random.chance(0.2)) walker.velocity = { x: random.below(9) - 4, y: random.below(3) };
    const { position, velocity } = walker;
    if (random.chance(0.1)) world.teleport(walker, { x: random.pick([5, 95]), y: 0 });
    else walker.position = { x: position.x + velocity.x / 20, y: position.y + velocity.y / 20 };
    walker.velocity.y -= 0.5;
    walker.facing += 0.1;
    walker.roll = { x: Math.sin(walker.facing), y: 0, z: 0, w: Math.cos(walker.facing) };
  }
  const some = (shape) => random.pick([...world.query(shape)]);
  some(Walker).health = random.below(100);
  if (random.chance(0.3)) world.delete(random.pick(walkers));
  if (world.query(Walker).count < 3) world.create(Walker, { breed: sample(random, []).interned });
  const ghost = some(Ghost);
  ghost.position = { x: random.below(3), y: ghost.position.y + 0.1, z: 1 };
  ghost.visible = random.chance(0.5);
  ghost.aura = { lit: random.chance(0.5), level: random.below(16) };
  const sampler = some(Sampler);
  for (const [name, value] of Object.entries(sample(random, [ghost]))) if (random.chance(0.2)) sampler[name] = value;
  const { character } = player;
  character.gold++;
  if (character.deeds.count === 3) character.deeds.clear();
  character.deeds.add(sample(random, []).interned);
  const crate = some(Crate);
  if (crate.items.count > 2) crate.items.removeAt(1);
  else if (random.chance(0.5)) crate.items.add({ count: 1, rare: false });
  if (!crate.notes.remove('boo')) crate.notes.set('boo', ghost);
  if (random.chance(0.5)) room.emit(Spark, { from: ghost, hot: true }, 'everyone');
}

/** Plays the game between two clients, and records one of them. The caller closes the simulation. */
export async function play(random: Random, limits: keyof typeof ROOMS = 'lax') {
  const firstTick = random.pick([1, 240, 2 ** 31 - 20, 2 ** 32 - 20]);
  const sim = await simulate(ROOMS[limits], { seed: random.below(2 ** 31), firstTick, quiet: true });
  const { room } = sim;
  const { world } = room;
  const heard = [];
  furnish(room, heard);
  for (let i = 0; i < 3; i++) world.create(Walker, { breed: 'elm' });
  for (const kind of [Ghost, Stone, Marker, Sampler]) world.create(kind);
  const crate = world.create(Crate, { secret: 'map' });
  const bystander = await sim.join();
  const client = await sim.join({ recording: true, datagrams: random.chance(0.8) });
  const link = sim.link(client);
  const player = sim.playerOf(client);
  const sampler = world.create(Sampler, {}, { owner: player });
  const passedOn = world.create(Crate, { secret: 'coin' }, { owner: sim.playerOf(bystander) });
  world.create(Stone, {}, { scope: world.area('cave') });
  for (const each of [client, bystander]) world.setView(sim.playerOf(each), { centre: { x: 0, y: 0 } });
  world.setTeam(player, 'red');
  await sim.tick(4);

  const actions = [];
  for (const [step, act] of clientActions(random, crate.netId, sampler.netId).entries()) {
    actions.push({ after: link.received.length, act });
    act(client);
    client.character.override(Pose.field.lean, random.share());
    client.predict(Walk).update({ pace: 1 });
    if (step % 5 === 0) world.transfer(passedOn, step % 10 === 0 ? null : sim.playerOf(bystander));
    if (step % 4 === 0) world.setTeam(sim.playerOf(bystander), step % 8 === 0 ? 'red' : null);
    passedOn.marks.set(0, step);
    stir(room, random, player);
    await sim.tick();
  }
  link.drop();
  world.delete(world.query(Marker).first());
  world.showTo(world.query(Stone).first(), 'owner');
  await sim.until(() => client.status === 'connected');
  await sim.tick(8);
  return { sim, client, bystander, heard, actions, sent: [...link.sent], received: [...link.received] };
}
