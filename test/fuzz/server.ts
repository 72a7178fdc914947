import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { MainCharacter, Player } from 'shapewire';
import { CLIENT_PREFIX } from '../../src/protocol/client-packets.ts';
import { PacketSpoiler } from './client-packets.ts';
import { Ban, Crate, Ghost, Marker, MOST_WEIGHT, Order, Sampler, Shake, Stone, Walker } from './game.ts';
import { play } from './play.ts';
import type { Random } from './random.ts';
import type { Tally } from './tally.ts';

const ARCHETYPES = [Player, MainCharacter, Sampler, Stone, Marker, Walker, Ghost, Crate];
const PACKETS_PER_TICK = 40;

/** All that a packet could change, by net id. */
function stateOf(world) {
  const state = new Map();
  for (const archetype of ARCHETYPES) {
    for (const entity of world.query(archetype)) {
      const cells = archetype === Player ? world.area('cave').cell('pit').players.includes(entity) : null;
      state.set(entity.netId, { ...entity.toJSON(), owner: entity.owner?.netId, scope: entity.scope?.name, cells });
    }
  }
  return state;
}

const changedBetween = (before, after) =>
  [...new Set([...before.keys(), ...after.keys()])].filter((id) => !isDeepStrictEqual(before.get(id), after.get(id)));

function assertFinite(value) {
  if (typeof value === 'number') assert.ok(Number.isFinite(value), `${value} got through`);
  else if (typeof value === 'object' && value !== null && !('exists' in value))
    Object.values(value).forEach(assertFinite);
}

function assertFitToHandle({ message, payload }) {
  assertFinite(payload);
  assert.notEqual(message, Ban, 'a command ran for a role that may not send it');
  if (message === Order) for (const { weight } of payload.lines) assert.ok(weight <= MOST_WEIGHT, 'zod was passed by');
}

/** Whatever a packet was, these hold for each entity that it changed. */
function assertAllowed(was, is, packet, playerId) {
  assertFinite(is);
  assert.ok(!(is?.weight > MOST_WEIGHT), 'a write passed zod by');
  if (is) assert.equal(is.gold ?? 0, was?.gold ?? 0, 'a client wrote a field that is the server’s');
  if (packet.kind === 'writes') assert.equal(was.owner, playerId, 'a client wrote to an entity that is not its own');
  else assert.equal(packet.kind, 'request', 'a packet that writes nothing changed an entity');
}

/** Sends a room spoiled copies of what one of its clients sent, on both channels. */
export async function fuzzServer(random: Random, frames: number, tally: Tally) {
  const { sim, client, bystander, heard, sent } = await play(random, random.chance(0.15) ? 'strict' : 'lax');
  const { world, stats } = sim.room;
  const link = sim.link(client);
  const player = sim.playerOf(client);
  const channels = client.channel === 'datagram' ? ['websocket', 'websocket', 'datagram'] : ['websocket'];
  const spoiler = new PacketSpoiler(random, client.parts.replica, sent);
  const refusalCounts = () => ({ ...stats.refusals, tooFast: 0 });

  let before = stateOf(world);
  heard.length = 0;
  while (tally.frames < frames && player.exists && player.connected) {
    const bytes = spoiler.next();
    const channel = random.pick(channels);
    const packet = spoiler.decode(bytes);
    // Another hash rightly ends the connection, so that waits for the end of the round.
    if (packet?.kind === 'hello' && channel === 'websocket' && tally.frames < frames - 100) continue;

    const counted = refusalCounts();
    const wire = channel === 'websocket' ? Buffer.concat([Buffer.from(CLIENT_PREFIX), bytes]) : bytes;
    tally.begin(bytes);
    link.inject(wire, channel);
    await sim.advance(0);
    tally.checkMemory();
    const code = Object.entries(refusalCounts()).find(([name, count]) => count > (counted[name] ?? 0))?.[0];
    tally.count(code ?? 'accepted');
    assert.deepEqual([stats.errors, stats.refusals.failed], [0, undefined], JSON.stringify(sim.logs.at(-1)));
    if (!player.exists || !player.connected) break;

    const after = stateOf(world);
    const changed = changedBetween(before, after);
    assert.ok(packet || code, 'a packet that does not decode was not refused');
    if (code && code !== 'emptyOrder') {
      assert.deepEqual(heard, [], `a handler ran for a packet that was refused as ${code}`);
      // Each record of a batch of writes stands or falls by itself.
      // An overwritten field falls alone, as it does outside a replay, so the rest of its record may stand.
      const partly = code === 'overwritten' && packet.records.some(({ values }) => values.length > 1);
      const standing = code === 'byteRate' ? 0 : (packet?.records?.length ?? 1) - (partly ? 0 : 1);
      assert.ok(changed.length <= standing, `a packet that was refused as ${code} changed ${changed}`);
    }
    for (const id of changed) assertAllowed(before.get(id), after.get(id), packet, player.netId);
    for (const { message, payload } of heard) if (message === Shake) assert.equal(payload.crate.owner, player);
    before = after;
    // Inputs are given their time, or the packets after them would be held and judged late.
    if (packet?.kind === 'inputs' || tally.frames % PACKETS_PER_TICK === 0) {
      await sim.tick(1 + Math.ceil((packet?.inputs?.length ?? 0) / 3));
      before = stateOf(world);
    }
    heard.splice(0).forEach(assertFitToHandle);
  }

  await client.leave();
  await sim.settle();
  assert.deepEqual([bystander.status, stats.errors], ['connected', 0]);
  await sim.close();
}
