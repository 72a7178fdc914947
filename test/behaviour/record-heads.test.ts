import { archetype, catalog, codec } from 'shapewire';
import { headless, listener } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { Op, RecordWriter, STATE_PACKET } from '../../src/protocol/records.ts';
import { seededRandom } from '../../src/testing/random.ts';
import { PROVISIONAL_SLOT } from '../../src/wire/net-id.ts';
import { indexIn } from '../support/packets.ts';

// The client parses heads inline, for speed. These hold that parser equal to the writer.

const NAMES = [...'abcdefghijklmnopqrstuvwxyz'];
const Dial = archetype('Dial', {
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: Object.fromEntries(NAMES.map((name) => [name, codec.u8])),
});
const game = catalog({ Dial });
const ENTER = Op.enter + 3 * indexIn(game.description.archetypes, 'Dial');
/** Where a head changes its form or its length. */
const EDGES = [10, 100, 0x8000 - 20, 0x10000 - 20, PROVISIONAL_SLOT - 2000];
const SEEDS = Array.from({ length: 20 }, (_, seed) => seed + 1);

function joined() {
  const client = listener(game);
  const server = headless(game);
  server.connect(client.receive);
  server.flush();
  return client;
}

describe('the heads of records', () => {
  it.each(SEEDS)('read back as they were written, seed %i', (seed) => {
    const random = seededRandom(seed);
    const below = (limit) => Math.floor(random() * limit);
    const pick = (choices) => choices[below(choices.length)];
    const slots = EDGES.flatMap((edge) => {
      let slot = edge;
      return Array.from({ length: 45 }, () => (slot += random() < 0.93 ? 1 : pick([2, 31, 32, 33, 34])));
    });
    const client = joined();
    const held = new Map<number, number[]>();

    for (let frame = 0; frame < 12; frame++) {
      const writer = new RecordWriter().u8(STATE_PACKET).u8(client.room.tick + 1);
      const start = below(slots.length);
      const turnover = pick([0, 0.2]);
      let mask = 1;
      for (const slot of new Set([...slots.slice(start), ...slots.slice(0, start)])) {
        if (random() < turnover) continue;
        if (random() < 0.02) writer.detach();
        if (random() < 0.05) mask = 1 + below(2 ** pick([1, 6, 7, 13, 14, 20, 21, 26]) - 1);
        const values = held.get(slot);
        if (!values) {
          held.set(
            slot,
            NAMES.map(() => below(256)),
          );
          writer
            .op(slot, ENTER)
            .varUInt(0)
            .raw(Uint8Array.from(held.get(slot)));
        } else if (random() < turnover / 2) {
          held.delete(slot);
          writer.op(slot, pick([Op.leave, Op.delete]));
        } else {
          if (random() < turnover) writer.section(slot, pick([Op.set, Op.change]), 0, mask);
          else writer.change(slot, mask, NAMES.length);
          for (const bit of NAMES.keys()) if (mask & (1 << bit)) writer.u8((values[bit] = below(256)));
        }
      }
      client.receive(writer.take());
      const read = Array.from(client.room.world.query(Dial), (dial) => [dial.netId, NAMES.map((name) => dial[name])]);
      expect(new Map(read)).toEqual(held);
    }
  });
});
