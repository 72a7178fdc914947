// The ways in which games have duplicated items, each on real processes.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import {
  CHEST,
  DRIVERS,
  enter,
  expectGold,
  PATIENT,
  trade,
  tradeDurably,
  useTradingGame,
} from '../crashes/fixtures.ts';

const { newStore, serve } = useTradingGame();

const REFUSE_ACCOUNTS = {
  SQLite: `CREATE TRIGGER refuse BEFORE INSERT ON shapewire_segments
    WHEN (SELECT kind FROM shapewire_entries WHERE id = NEW.entry) = 'account' BEGIN SELECT abs(-9223372036854775808); END`,
  PostgreSQL: `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF (SELECT kind FROM shapewire_entries WHERE id = NEW.entry) = 'account' THEN RAISE 'refused'; END IF; RETURN NEW;
    END $$; CREATE TRIGGER refuse BEFORE INSERT ON shapewire_segments FOR EACH ROW EXECUTE FUNCTION refuse()`,
};
const ALLOW_ACCOUNTS = { SQLite: 'DROP TRIGGER refuse', PostgreSQL: 'DROP FUNCTION refuse CASCADE' };

describe.each(DRIVERS)('on %s, nothing is duplicated when', (driver) => {
  /** Ann has 101 gold and an item from the chest, and that is stored. */
  async function scene() {
    const store = await newStore(driver);
    const server = await serve(store);
    const [watcher, ann] = [await enter(server, 'east'), await enter(server, 'east', 'ann')];
    await tradeDurably(ann, CHEST, 'ann', 101);
    return { store, server, watcher, ann };
  }

  it('a new zone asks for a player before the old one has saved them', async () => {
    const { store, server, watcher, ann } = await scene();
    const other = driver === 'SQLite' ? server : await serve(store);
    await enter(other, 'west');
    const unblock = await store.block();
    await trade(ann, 'ann', CHEST, 70);
    const arriving = enter(other, 'west', 'ann');
    expect(await Promise.race([arriving, sleep(1200, 'waiting')])).toBe('waiting');
    await unblock();
    await expectGold({ ann: 31 }, watcher, await arriving);
    expect(await ann.closed).toBe('signedInElsewhere');
  });

  it('a player who can no longer be saved gives gold away, and signs in again', async () => {
    const { store, server, ann } = await scene();
    await store.run("UPDATE shapewire_entries SET epoch = epoch + 1 WHERE kind = 'account'");
    const back = new Promise<void>((resolve) => ann.onReenter(resolve));
    await expect(tradeDurably(ann, 'ann', CHEST, 70)).rejects.toThrow();
    await back;
    await expectGold({ ann: 101 }, ann);
    await expectGold({ ann: 101 }, await enter(server, 'east', 'ann'));
  });

  it("a crash falls after the chest's part of a commit and before the player's", async () => {
    const { store, server, ann } = await scene();
    await store.run(REFUSE_ACCOUNTS[driver]);
    await trade(ann, 'ann', CHEST, 70);
    await expect.poll(server.output, PATIENT).toContain('a commit failed');
    await server.kill();
    await store.run(ALLOW_ACCOUNTS[driver]);
    await expectGold({ ann: 101 }, await enter(await serve(store), 'east', 'ann'));
  });

  it('a player comes back before the save from leaving has landed', async () => {
    const { store, server, ann } = await scene();
    const unblock = await store.block();
    await trade(ann, 'ann', CHEST, 70);
    await ann.leave();
    const returning = enter(server, 'east', 'ann');
    expect(await Promise.race([returning, sleep(600, 'waiting')])).toBe('waiting');
    await unblock();
    await expectGold({ ann: 31 }, await returning);
  });

  it('a process is paused, another comes for its world, and the first wakes and writes', async () => {
    const { store, server, ann } = await scene();
    const unblock = await store.block();
    await trade(ann, 'ann', CHEST, 70);
    server.signal('SIGSTOP');
    if (driver === 'SQLite') {
      await unblock();
      await expect(serve(store)).rejects.toThrow(/is in use by another server/);
      server.signal('SIGCONT');
      await tradeDurably(ann, CHEST, 'ann', 5);
      await server.kill();
      return expectGold({ ann: 36 }, await enter(await serve(store), 'east', 'ann'));
    }
    // Longer than a commit that was already on its way waits for the lock.
    const [heir] = await Promise.all([serve(store), sleep(1500).then(unblock)]);
    const [again, bob] = await Promise.all(['ann', 'bob'].map((account) => enter(heir, 'east', account)));
    await tradeDurably(again, 'ann', 'bob', 101);
    server.signal('SIGCONT');
    await expect.poll(server.output, PATIENT).toMatch(/\[fenced\].*the room can save no more/);

    await tradeDurably(bob, 'bob', 'ann', 1);
    await Promise.all([again.leave(), bob.leave()]);
    await expectGold({ ann: 1, bob: 100 }, await enter(server, 'east', 'ann'), await enter(server, 'east', 'bob'));
  });
});
