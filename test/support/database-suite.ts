// What every driver must do alike.
import { randomBytes, randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { type Database, type Key, LEASE_MS, NOTHING_STORED, type Write } from '../../src/storage/database.ts';

export const world = (name: string = randomUUID()): Key => ({ kind: 'world', name });
export const account = (name: string = randomUUID()): Key => ({ kind: 'account', name });
export const failure = (code: string, message = /./) => ({
  name: 'StorageError',
  code,
  message: expect.stringMatching(message),
});

/** Keeps the numbers that a room keeps. */
export class Holder {
  readonly id = randomUUID();
  readonly database: Database;
  commits = 0;
  private readonly held = new Map<Key, { epoch: number; first: number; next: number }>();

  static async of(database: Database, ...keys: Key[]): Promise<Holder> {
    const holder = new Holder(database);
    await database.enrol(holder.id);
    for (const key of keys) expect((await holder.claim(key)).state).toBe('claimed');
    return holder;
  }

  private constructor(database: Database) {
    this.database = database;
  }

  async claim(key: Key, options?) {
    const claim = await this.database.claim(this.id, key, options);
    if (claim.state === 'claimed')
      this.held.set(key, { epoch: claim.epoch, first: claim.stored.first, next: claim.stored.next });
    return claim;
  }

  /** Adds a segment for each content. */
  write(key: Key, contents: (string | Uint8Array)[], more: Partial<Write> & { replace?: boolean } = {}): Write {
    const held = this.held.get(key);
    if (more.replace) held.first = held.next;
    const segments = contents.map((content) => ({
      number: held.next++,
      bytes: typeof content === 'string' ? new TextEncoder().encode(content) : content,
    }));
    return { key, ...held, tick: this.commits + 1, segments, release: false, ...more };
  }

  commit(...writes: Write[]) {
    return this.database.commit({ holder: this.id, number: ++this.commits, writes });
  }
}

export async function texts(database: Database, key: Key): Promise<string[]> {
  return (await database.read(key)).segments.map(({ bytes }) => Buffer.from(bytes).toString());
}

/** `pass` lets time go by on the database's clock. */
export function databaseSuite(opened: () => Database, pass: (ms: number) => Promise<unknown>): void {
  it('has nothing under a new key', async () => {
    const [key, holder] = [world(), await Holder.of(opened())];
    expect(await opened().read(key)).toEqual(NOTHING_STORED);
    expect(await holder.claim(key)).toEqual({ state: 'claimed', epoch: 1, stored: NOTHING_STORED });
  });

  it('gives the next holder what the last one wrote, in a later epoch', async () => {
    const key = world();
    const first = await Holder.of(opened(), key);
    await first.commit(first.write(key, ['a', 'b']));
    await first.commit(first.write(key, ['c'], { first: 1, tick: Number.MAX_SAFE_INTEGER, release: true }));
    const segments = [98, 99].map((byte, at) => ({ number: at + 1, bytes: Uint8Array.of(byte) }));
    const stored = { tick: Number.MAX_SAFE_INTEGER, first: 1, next: 3, segments };
    expect(await opened().read(key)).toEqual(stored);
    expect(await (await Holder.of(opened())).claim(key)).toEqual({ state: 'claimed', epoch: 2, stored });
  });

  it("keeps any bytes exactly, and leaves the caller's buffers whole", async () => {
    const key = world();
    const holder = await Holder.of(opened(), key);
    const large = randomBytes(2 ** 20 + 7);
    const contents = [new Uint8Array(0), Uint8Array.of(0, 255, 92), large, large.subarray(5, 5 + 2 ** 19)];
    const expected = contents.map((bytes) => Buffer.from(bytes).toString('base64'));
    await holder.commit(holder.write(key, contents));
    const { segments } = await opened().read(key);
    expect(segments.map(({ bytes }) => Buffer.from(bytes).toString('base64'))).toEqual(expected);
    expect(contents.map((bytes) => Buffer.from(bytes).toString('base64'))).toEqual(expected);
  });

  it('matches names exactly, whatever they hold, and keeps kinds apart', async () => {
    const odd = ["'); DROP TABLE shapewire_entries; --", '{"a",b}', '\\', 'NULL', '$1 ?', '%', '../x', '007', '7'];
    const names = [...odd, 'Ann', 'ann', 'ann ', '\u00e9', 'e\u0301', '\uffff', '😀'.repeat(64)];
    const keys = [...names.map((name) => account(name)), world('Ann')];
    const holder = await Holder.of(opened(), ...keys);
    await holder.commit(...keys.map((key) => holder.write(key, [key.kind + key.name])));
    for (const key of keys) expect(await texts(opened(), key)).toEqual([key.kind + key.name]);
    expect((await opened().names('account')).filter((name) => names.includes(name))).toEqual(names.toSorted());
    expect((await opened().names('world')).filter((name) => names.includes(name))).toEqual(['Ann']);
  });

  it('lists only keys that have segments, and forgets one that is released with none', async () => {
    const [kept, emptied, unused] = [world(), world(), world()];
    const holder = await Holder.of(opened(), kept, emptied, unused);
    await holder.commit(holder.write(kept, ['a']), holder.write(emptied, ['b']));
    await holder.commit(holder.write(emptied, [], { replace: true, release: true }));
    const names = await opened().names('world');
    expect([kept, emptied, unused].map(({ name }) => names.includes(name))).toEqual([true, false, false]);
    expect(await opened().read(emptied)).toEqual(NOTHING_STORED);
    await opened().retire(holder.id);
    const next = await Holder.of(opened());
    for (const key of [emptied, unused])
      expect(await next.claim(key)).toEqual({ state: 'claimed', epoch: 1, stored: NOTHING_STORED });
  });

  it('does not take a key from a holder that is alive', async () => {
    const key = world();
    const holder = await Holder.of(opened(), key);
    const other = await Holder.of(opened());
    expect(await other.claim(key, { takeOver: true })).toEqual({ state: 'held', isExpired: false });
    expect(await holder.commit(holder.write(key, ['a']))).toEqual([]);
  });

  it('names a key that is asked for in every commit, until it is let go or claimed again', async () => {
    const [released, reclaimed] = [account(), account()];
    const holder = await Holder.of(opened(), released, reclaimed, account());
    const other = await Holder.of(opened());
    await other.claim(released, { ask: true });
    expect([await holder.commit(), await holder.commit()]).toEqual([[released], [released]]);
    expect(await holder.commit(holder.write(released, ['a'], { release: true }))).toEqual([]);
    expect((await other.claim(released, { ask: true })).state).toBe('claimed');
    expect(await other.commit()).toEqual([]);
    await other.claim(reclaimed, { ask: true });
    await holder.claim(reclaimed);
    expect(await holder.commit()).toEqual([]);
  });

  it.each(['an earlier epoch', 'a released key', "another's key"])('refuses a whole commit for %s', async (fault) => {
    const [good, bad] = [world(), account()];
    const holder = await Holder.of(opened(), good, bad);
    await holder.commit(holder.write(good, ['a']));
    if (fault === 'a released key') await holder.commit(holder.write(bad, ['b'], { release: true }));
    if (fault === "another's key") await holder.commit(holder.write(bad, [], { release: true }));
    const stale = holder.write(bad, ['stale']);
    if (fault === 'an earlier epoch') await holder.claim(bad);
    if (fault === "another's key") await Holder.of(opened(), bad);
    const commit = holder.commit(holder.write(good, ['c'], { replace: true }), stale);
    await expect(commit).rejects.toMatchObject(failure('fenced', new RegExp(bad.name)));
    expect(await texts(opened(), good)).toEqual(['a']);
    expect(await texts(opened(), bad)).not.toContain('stale');
  });

  it('makes a commit once, however often it is sent', async () => {
    const [town, leaver] = [world(), account()];
    const holder = await Holder.of(opened(), town, leaver);
    const writes = [holder.write(town, ['a']), holder.write(leaver, ['b'], { release: true })];
    const send = () => opened().commit({ holder: holder.id, number: 1, writes });
    await Promise.all([send(), send(), holder.commit(...writes)]);
    await opened().enrol(holder.id);
    await holder.commit(holder.write(town, ['c']));
    await send();
    expect([await texts(opened(), town), await texts(opened(), leaver)]).toEqual([['a', 'c'], ['b']]);
  });

  it('frees the keys of a holder that retires, and hears no more from it', async () => {
    const key = world();
    const holder = await Holder.of(opened(), key);
    await holder.commit(holder.write(key, ['a']));
    await opened().retire(holder.id);
    await opened().retire(holder.id);
    await expect(holder.commit()).rejects.toMatchObject(failure('fenced'));
    await expect(holder.claim(world())).rejects.toMatchObject(failure('fenced'));
    await Holder.of(opened(), key);
    expect(await texts(opened(), key)).toEqual(['a']);
  });

  it('gives a key to one of many who race for it', async () => {
    const holders = await Promise.all(Array.from({ length: 8 }, () => Holder.of(opened())));
    for (const key of Array.from({ length: 10 }, () => account())) {
      const claims = await Promise.all(holders.map((holder) => holder.claim(key, { ask: true, takeOver: true })));
      expect(claims.filter(({ state }) => state === 'claimed')).toHaveLength(1);
    }
  });

  it("does not let one holder's refused commit spoil those made beside it", async () => {
    const keys = Array.from({ length: 9 }, () => world());
    const holders = await Promise.all(keys.map((key) => Holder.of(opened(), key)));
    await Promise.allSettled(holders.map((each, at) => each.commit(each.write(keys[at], ['a'], { epoch: at % 2 }))));
    const stored = await Promise.all(keys.map((key) => texts(opened(), key)));
    expect(stored).toEqual(keys.map((_, at) => (at % 2 ? ['a'] : [])));
  });

  it('commits hundreds of keys at once', async () => {
    const keys = Array.from({ length: 300 }, () => account());
    const holder = await Holder.of(opened());
    await Promise.all(keys.map((key) => holder.claim(key)));
    await holder.commit(...keys.map((key) => holder.write(key, ['old'])));
    await holder.commit(...keys.map((key, at) => holder.write(key, [key.name], { replace: at % 2 === 0 })));
    const stored = await Promise.all(keys.map((key) => texts(opened(), key)));
    expect(stored).toEqual(keys.map(({ name }, at) => (at % 2 ? ['old', name] : [name])));
  });

  it('takes over only from a holder that has stopped committing, and then takes all its keys', async () => {
    const [lost, alsoLost, renewed, late] = [world(), account(), world(), world()];
    const silent = await Holder.of(opened(), lost, alsoLost);
    await silent.commit(silent.write(lost, ['a']));
    const [alive, slow] = [await Holder.of(opened(), renewed), await Holder.of(opened(), late)];
    await pass(LEASE_MS * 0.6);
    await alive.commit();
    await pass(LEASE_MS * 0.4 + 20);

    const taker = await Holder.of(opened());
    expect(await taker.claim(renewed, { takeOver: true })).toEqual({ state: 'held', isExpired: false });
    expect(await taker.claim(late)).toEqual({ state: 'held', isExpired: true });
    await slow.commit(slow.write(late, ['late']));
    expect(await taker.claim(late, { takeOver: true })).toEqual({ state: 'held', isExpired: false });
    expect(await taker.claim(lost, { takeOver: true })).toMatchObject({ epoch: 2, stored: { next: 1 } });
    await expect(silent.commit(silent.write(alsoLost, ['b']))).rejects.toMatchObject(failure('fenced'));
    expect((await taker.claim(alsoLost)).state).toBe('claimed');
  });
}
