import { catalog, codec, Refusal, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { describe, expect, it } from 'vitest';
import { simulated } from '../support/simulation.ts';
import { as, Chest, Deposit, Town } from '../support/town.ts';

const Spend = rpc('Spend', { fields: { waits: codec.bool, refuses: codec.bool }, durable: true });
const Note = rpc('Note');

class Bank extends replicatedRoom(catalog({ Chest, Spend, Note })) {
  static worldOf = () => 'bank';

  get chest() {
    return this.world.query(Chest).first() ?? this.world.create(Chest);
  }

  onCreate() {
    this.handle(Note, () => void this.chest.gold++);
    this.handle(Spend, (_, { waits, refuses }) => {
      const spend = () => {
        this.chest.gold++;
        if (refuses) throw new Refusal('no');
      };
      return waits ? new Promise((resolve) => this.clock.setTimeout(resolve, 120)).then(spend) : spend();
    });
  }
}

describe('a durable call', () => {
  it.each([
    { waits: false, refuses: false },
    { waits: true, refuses: false },
    { waits: false, refuses: true },
    { waits: true, refuses: true },
  ])('is stored by the time of its answer: %j', async (payload) => {
    const sim = await simulated(Bank, { patience: 1 });
    sim.store.latency = 300;
    const ann = await sim.join();
    expect(await ann.call(Spend, payload).catch(({ code }) => code)).toEqual(payload.refuses ? 'no' : {});
    sim.crash();
    await sim.restart();
    expect(sim.room.chest.gold).toBe(1);
  });

  it('holds up no other call while the database is down, and times out', async () => {
    const sim = await simulated(Bank);
    const ann = await sim.join();
    sim.store.down = true;
    const spent = ann.call(Spend, { waits: false, refuses: false }).catch(({ code }) => code);
    await ann.call(Note);
    expect(await spent).toBe('timeout');
    sim.store.down = false;
  });

  it.each(['leaves', 'is kicked', 'is closed on'])('is answered if its client %s meanwhile', async (ending) => {
    const sim = await simulated(Town);
    const ann = await sim.join(as('ann'));
    sim.store.latency = 400;
    const paid = ann.call(Deposit, { gold: 4 }).then(
      () => 'paid',
      ({ code }) => code,
    );
    await sim.until(() => sim.room.chest.gold === 104);
    if (ending === 'leaves') void ann.leave();
    else if (ending === 'is kicked') sim.room.kickClient(ann.sessionId);
    else void sim.room.disconnect();
    expect(await sim.until(paid)).toBe('paid');
  });
});
