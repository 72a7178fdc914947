import { archetype, catalog, codec, field } from 'shapewire';
import { headless, listener } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';

const fields = { state: field(codec.u8).indexed(), number: codec.u32 };
const Job = archetype('Job', { replicated: 'reliable', propagates: 'both', fields });
const game = catalog({ Job });

function roomWith(count: number) {
  const room = headless(game, { limits: { frameBytes: Infinity, queuedBytes: 2 ** 26 } });
  for (let number = 0; number < count; number++) room.world.create(Job, { number });
  return room;
}

function clientOf(room) {
  const client = listener(game);
  room.connect(client.receive);
  for (let tick = 0; tick < 1000 && (tick === 0 || !client.room.synced); tick++) room.flush();
  return client.room;
}

/** How many were taken in the order of their numbers. */
function drain(next, take) {
  let inOrder = 0;
  for (let job = next(); job; job = next()) {
    if (job.number === inOrder) inOrder++;
    take(job);
  }
  return inOrder;
}

describe('taking the first until none is left', () => {
  // At these sizes, a search that starts over each time does not end within a test.
  it('empties a large query, oldest first', () => {
    const { world } = roomWith(200_000);
    const jobs = world.query(Job);
    const remove = (job) => world.delete(job);
    expect(drain(() => jobs.first(), remove)).toBe(200_000);
  });

  it("empties a large index on a client, and leaves the server's alone", () => {
    const room = roomWith(50_000);
    const { world } = clientOf(room);
    const claim = (job) => job.override(Job.field.state, 1);
    expect(drain(() => world.lookup(Job.field.state, 0), claim)).toBe(50_000);
    expect(room.world.lookupAll(Job.field.state, 0)).toHaveLength(50_000);
  });

  it('finds whoever has held a value longest, as holders come and go', () => {
    const { world, flush } = roomWith(300);
    const waiting = [...world.query(Job)];
    for (let turn = 0; turn < 2000; turn++) {
      const [job] = waiting.splice(turn % 3 === 0 ? 0 : (turn * 7) % waiting.length, 1);
      if (turn % 2) world.delete(job);
      else for (const state of [1, 0]) job.state = state;
      waiting.push(job.exists ? job : world.create(Job));
      if (turn % 500 === 0) flush();
      expect(world.lookup(Job.field.state, 0)).toBe(waiting[0]);
      expect(world.query(Job).first().exists).toBe(true);
    }
    expect(world.lookupAll(Job.field.state, 0).map(({ netId }) => netId)).toEqual(waiting.map(({ netId }) => netId));
  });
});
