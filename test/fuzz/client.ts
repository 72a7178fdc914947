import assert from 'node:assert/strict';
import { CONTROL_PACKET, Note, noteByte, Op, RecordWriter, STATE_PACKET } from '../../src/protocol/records.ts';
import { game } from './game.ts';
import { mutateBytes, mutateJson, noise } from './mutate.ts';
import { play } from './play.ts';
import type { Random } from './random.ts';
import { Replayer, sameSnapshots } from './replayer.ts';
import type { Tally } from './tally.ts';

/** It has no fields, so its enter record is only a head. */
const MARKER = game.description.archetypes.findIndex(({ name }) => name === 'Marker');

const isControl = ({ channel, bytes }) => channel === 'websocket' && bytes[0] === CONTROL_PACKET;
const isWelcome = (packet) => isControl(packet) && Buffer.from(packet.bytes).includes('"welcome"');
const controlPacket = (control) => ({
  channel: 'websocket',
  bytes: Uint8Array.from([CONTROL_PACKET, ...Buffer.from(JSON.stringify(control))]),
});

/** What the client was sent, without Colyseus's own packets, and with what its game did in between. */
async function record(random: Random) {
  const { sim, received, actions } = await play(random);
  await sim.close();
  return received.flatMap((packet, index) => {
    const { channel, bytes } = packet;
    const ours = channel === 'datagram' || bytes[0] === STATE_PACKET || (isControl(packet) && bytes.length > 1);
    return ours ? [{ channel, bytes, actions: actions.filter(({ after }) => after === index) }] : [];
  });
}

/** Well-formed records about the first few slots, which no server would put together like this. */
function oddRecords(random: Random) {
  const writer = new RecordWriter();
  for (let left = 1 + random.below(4); left > 0; left--) {
    const slot = random.below(20);
    const choice = random.below(4);
    if (choice === 0) writer.op(slot, random.pick([Op.leave, Op.delete]));
    else if (choice === 1)
      writer
        .op(slot, Op.owner)
        .varUInt(1 + random.below(20))
        .varUInt(0);
    else if (choice === 2) writer.op(slot, Op.enter + 3 * MARKER).varUInt(random.below(3));
    else writer.u8(noteByte(random.pick([Note.synced, Note.forgetTexts])));
  }
  return writer.raw(random.bytes(random.below(2))).take();
}

function spoil(random: Random, { channel, bytes }, corpus) {
  if (bytes[0] === STATE_PACKET && random.chance(0.2))
    return { channel, bytes: Buffer.concat([bytes, oddRecords(random)]) };
  const kept = channel === 'datagram' ? random.pick([0, 5, 7]) : 1;
  return { channel, bytes: random.chance(0.1) ? noise(random, bytes, kept) : mutateBytes(random, bytes, corpus, kept) };
}

/** Gives a client a spoiled packet. If it is refused, nothing may have changed and nobody may have been told. */
function attempt(client: Replayer, packet, tally: Tally, name: string) {
  const before = client.snapshot();
  tally.begin(packet.bytes);
  const taken = client.take(packet);
  tally.checkMemory();
  tally.count(`${name} ${taken ? 'accepted' : 'refused'}`);
  if (!taken) assert.ok(sameSnapshots(before, client.snapshot()), 'a refused packet changed the replica');
  return taken;
}

function act(client: Replayer, action) {
  try {
    action(client.room);
  } catch {
    // A spoiled packet took away what it acts on.
  }
}

/**
 * Replays a recording to a client, with spoiled packets among the real ones. Its twin gets only those that the
 * client took, so whatever a refused packet left behind, however well hidden, makes the two differ later.
 */
export async function fuzzClient(random: Random, frames: number, tally: Tally) {
  const packets = await record(random);
  const corpusOf = (channel) =>
    packets.flatMap((each) => (each.channel === channel && !isControl(each) ? [each.bytes] : []));
  const corpora = { websocket: corpusOf('websocket'), datagram: corpusOf('datagram') };
  while (tally.frames < frames) {
    const listens = random.chance(0.7);
    const [client, twin] = [new Replayer(game, listens), new Replayer(game, listens)];
    const first = random.below(packets.length) - 10;
    const assertAlike = () => {
      assert.deepEqual(client.told.splice(0), twin.told.splice(0), 'a refused packet left something behind');
      assert.ok(sameSnapshots(client.snapshot(), twin.snapshot()), 'a refused packet left something behind');
    };
    for (const [index, packet] of packets.slice(0, first + 25).entries()) {
      for (const each of [client, twin]) {
        for (const { act: action } of packet.actions) act(each, action);
        if (isWelcome(packet)) each.greet();
      }
      let taken: typeof packet | undefined;
      const spoils = index >= first && client.room && !isControl(packet);
      for (let tries = spoils ? 10 : 0; tries > 0 && !taken && tally.frames < frames; tries--) {
        const original = random.chance(0.9) ? packet : { ...packet, bytes: random.pick(corpora[packet.channel]) };
        const spoiled = spoil(random, original, corpora[packet.channel]);
        if (attempt(client, spoiled, tally, packet.channel === 'datagram' ? 'datagram' : 'frame')) taken = spoiled;
      }
      if (taken) assert.ok(twin.take(taken), 'a packet was taken only because of one that was refused');
      else assert.equal(client.take(packet), twin.take(packet), 'a refused packet changed what the next one means');
      if (!spoils) continue;
      assertAlike();
      if (random.chance(0.1)) client.readAll();
    }
  }
}

/** Spoils control packets, most of all the catalog that a client with no shapes decodes everything else from. */
export async function fuzzControl(random: Random, frames: number, tally: Tally) {
  const packets = await record(random);
  const welcome = packets.find(isWelcome);
  const stream = packets.filter((packet) => !isControl(packet));
  const catalog = game.description;
  const withCatalog = controlPacket({ ...JSON.parse(Buffer.from(welcome.bytes.subarray(1)).toString()), catalog });
  const others = [...packets.filter(isControl), controlPacket({ type: 'draining', seconds: 5 })];
  while (tally.frames < frames) {
    const dynamic = random.chance(0.6);
    const client = new Replayer(dynamic ? null : game, true);
    const original = dynamic ? withCatalog : random.pick(others);
    const spoiled = random.chance(0.85)
      ? { ...original, bytes: mutateJson(random, original.bytes) }
      : spoil(random, original, [original.bytes]);
    if (!attempt(client, spoiled, tally, dynamic ? 'catalog' : 'control') || !client.room) continue;
    // The real frames now mean something else, and must still be taken whole or refused.
    for (const packet of stream.slice(0, 4)) attempt(client, packet, tally, 'frame under a spoiled catalog');
    client.readAll();
    tally.checkMemory();
  }
}
