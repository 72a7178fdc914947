import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join as joinPath } from 'node:path';
import { matchMaker } from '@colyseus/core';
import { schema, t } from '@colyseus/schema';
import {
  archetype,
  catalog,
  codec,
  field,
  fromSchema,
  listOf,
  local,
  MainCharacter,
  mixin,
  Player,
  partOf,
} from 'shapewire';
import { join } from 'shapewire/client';
import { type GameServer, logger, replicatedRoom, serve } from 'shapewire/server';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { bindingOf } from '../../src/colyseus/room.ts';
import { eventually } from '../support/live.ts';
import { freePort } from '../support/ports.ts';
import * as town from '../support/town.ts';

const { server: sent } = town;
const quiet = { warn() {}, error() {} };

function farm({ more = {}, age = codec.u8 as unknown } = {}) {
  const Bell = mixin('Bell', { fields: { bell: local<string>() } });
  const Cow = archetype('Cow', {
    ...sent,
    includes: [Bell],
    fields: { age, friend: codec.entityRef, mood: field(codec.u8).notSaved(), ...more },
  });
  const Tool = archetype('Tool', { ...sent, fields: { wear: codec.u8 } });
  const Rock = archetype('Rock', { ...sent, static: true, fields: { size: codec.u16 } });
  const Board = archetype('Board', {
    ...sent,
    fields: { joins: codec.u8, farmers: listOf(codec.entityRef), host: codec.str(32) },
  });
  const Purse = mixin('Purse', { ...sent, extends: [Player], fields: { coins: codec.u8 } });
  const Place = mixin('Place', { ...sent, extends: [MainCharacter], fields: { x: codec.u16 } });
  const game = catalog({ Cow, Tool, Rock, Board, Purse, Place });
  class Farm extends replicatedRoom(game) {
    board = this.world.create(Board);
    cows = [];
    tools = new Map();
    favourite = null;

    onCreate(_options?) {
      this.world.onCreate(Cow, (cow) => {
        cow.bell = 'brass';
        cow.age = 1;
      });
      this.world.onCreate(Player, (player) => {
        player.coins = 3;
      });
      this.world.createArea('barn');
      this.world.create(Rock, { size: Math.floor(Math.random() * 60_000) });
      for (let i = 0; i < 3; i++) this.cows.push(this.world.create(Cow));
    }

    onJoin(client): unknown {
      const player = this.playerOf(client);
      const character = this.characterOf(player);
      character.x = 1;
      this.tools.set(client.sessionId, this.world.create(Tool, {}, { parent: character }));
      this.board.joins++;
      this.board.farmers.add(player);
      this.board.host ||= client.sessionId;
      return undefined;
    }

    characterOf(player) {
      return [...this.world.query(MainCharacter)].find(({ owner }) => owner === player);
    }
  }
  return { Cow, Tool, Rock, Board, game, Farm };
}

const first = farm();
let folder: string;
let port: number;
let server: GameServer;

const shelf = () => joinPath(folder, 'node_modules/.cache/shapewire');
const filesOnShelf = () => readdirSync(shelf()).map((name) => joinPath(shelf(), name));
const roomOf = (client) => matchMaker.getLocalRoomById(client.roomId);

async function start(Room, { dev = true, env = {} } = {}) {
  const settings = { PORT: `${port}`, HOST: '127.0.0.1', LOG_LEVEL: 'silent', DRAIN_SECONDS: '0' };
  const DATABASE_URL = `sqlite:${joinPath(folder, 'game.db')}`;
  server = await serve({ rooms: { farm: Room }, dev, signals: false, env: { ...settings, DATABASE_URL, ...env } });
}

async function enter(settings = {}, game: unknown = first.game) {
  const client = await join(game as never, server.url, 'farm', { datagrams: false, log: quiet, ...settings });
  onTestFinished(() => client.leave());
  return client;
}

const reentered = (clients) => Promise.all(clients.map((client) => new Promise((done) => client.onReenter(done))));

async function edit(Room, ...clients) {
  const back = reentered(clients);
  await server.drain();
  await start(Room);
  await back;
  const room = clients[0] && roomOf(clients[0]);
  if (room) bindingOf(room).engine.verify();
  return room;
}

const playerOf = (client) => roomOf(client).playerOf(client);

beforeEach(async () => {
  folder = mkdtempSync(joinPath(tmpdir(), 'shapewire-'));
  vi.spyOn(process, 'cwd').mockReturnValue(folder);
  port = await freePort();
});

afterEach(async () => {
  await server.close();
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

describe('an edit', () => {
  it('keeps a rotation that it makes a spin, and that spin through the next edit', async () => {
    const turning = (facing) => farm({ more: { facing } });
    const [plain, spun] = [turning(codec.quat3), turning(field(codec.quat3).motion({ tolerance: 0.5 }))];
    const about = (angle: number) => ({ x: 0, y: Math.sin(angle / 2), z: 0, w: Math.cos(angle / 2) });
    await start(plain.Farm);
    const client = await enter({}, plain.game);
    roomOf(client).cows[0].facing = about(1);
    for (const angle of [1, 2]) {
      const room = await edit(spun.Farm, client);
      const [cow] = room.cows;
      const isSeenAt = (at: number) => expect(client.world.get(cow.netId).facing.y).toBeCloseTo(about(at).y, 2);
      expect(cow.facing.y).toBeCloseTo(about(angle).y, 9);
      await eventually(() => isSeenAt(angle));
      cow.facing = about(angle + 1);
      await eventually(() => isSeenAt(angle + 1));
    }
  });

  it('keeps the world, and what onCreate holds of it, and doubles nothing', async () => {
    await start(first.Farm);
    const client = await enter();
    let room = roomOf(client);
    const { size } = room.world.query(first.Rock).first();
    room.world.delete(room.cows.shift());
    const calf = room.world.create(first.Cow, {}, { scope: room.world.createArea('hill') });
    Object.assign(room.cows[0], { age: 7, mood: 2, friend: calf });
    calf.age = 9;
    room.cows.push((room.favourite = calf));
    room.world.deleteScope(room.world.area('barn'));
    await eventually(() => expect(room.world.tick).toBeGreaterThan(5));
    const { tick } = room.world;

    const next = farm({ more: { spots: field(codec.u8).default(4) } });
    for (const Room of [next.Farm, next.Farm]) {
      room = await edit(Room, client);
      expect(room.world.tick).toBeGreaterThanOrEqual(tick);
      expect([...room.world.query(next.Rock)].map((rock) => rock.size)).toEqual([size]);
      expect(room.world.query(next.Cow).count).toBe(3);
      expect(room.cows.map(({ age }) => age).sort()).toEqual([1, 7, 9]);
      expect(room.cows.every(({ bell, spots }) => bell === 'brass' && spots === 4)).toBe(true);
      const mother = room.cows.find(({ age }) => age === 7);
      expect([mother.mood, mother.friend === room.favourite, room.favourite.scope.name]).toEqual([2, true, 'hill']);
      expect(room.world.area('barn')).toBeUndefined();
      expect([...client.world.query(first.Cow)].map(({ age }) => age).sort()).toEqual([1, 7]);
    }
  });

  it("keeps a converted class's parts, and not those that its defaults make anew", async () => {
    const Hand = schema({ score: t.uint8(), cards: t.array('uint8') });
    const Hands = schema({
      best: Hand,
      hands: t.array(Hand).default(() => [1, 2].map((score) => new Hand({ score }))),
    });
    const Table = fromSchema('Table', Hands);
    const Seat = fromSchema('Seat', Hands, { extends: [Player] });
    const game = catalog({ Table, Seat });
    class Casino extends replicatedRoom(game) {
      table = this.world.create(Table);
    }
    await start(Casino);
    const client = await enter({}, game);
    const holders = () => {
      const { world, table } = roomOf(client);
      return [table, playerOf(client), ...[...world.query(Table)].filter((each) => each !== table)];
    };
    const { world } = roomOf(client);
    world.create(Table);
    for (const holder of holders()) {
      holder.hands.removeAt(0);
      holder.hands.add(world.create(partOf(holder.is(Table) ? Table : Seat, 'hands'), { score: 7, cards: [3] }));
      holder.best.score = 9;
    }
    await eventually(() => expect([...client.player.hands].map(({ score }) => score)).toEqual([2, 7]));
    for (let edits = 0; edits < 2; edits++) {
      const room = await edit(Casino, client);
      const { tick } = room.world;
      await eventually(() => expect(room.world.tick).toBeGreaterThan(tick + 1));
      const held = ({ best, hands, children }) => [
        best.score,
        [...hands].map((hand) => [hand.score, ...hand.cards]),
        children.length,
      ];
      expect(holders().map(held)).toEqual(Array(3).fill([9, [[2], [7, 3]], 3]));
      expect([Table, Seat].map((shape) => room.world.query(partOf(shape, 'hands')).count)).toEqual([6, 3]);
    }
  });

  it('keeps what a player controls', async () => {
    await start(first.Farm);
    const client = await enter();
    roomOf(client).world.control(playerOf(client), roomOf(client).cows[1]);
    const room = await edit(first.Farm, client);
    expect(room.world.controlledBy(playerOf(client))).toBe(room.cows[1]);
    expect(client.controlled.netId).toBe(room.cows[1].netId);
  });

  it.each([false, true])('keeps each guest and all that is theirs (async onJoin: %s)', async (isAsync) => {
    class Farm extends first.Farm {
      onJoin(client) {
        super.onJoin(client);
        return isAsync ? new Promise((done) => setTimeout(done, 60)) : undefined;
      }
    }
    await start(Farm);
    const [ann, bob] = [await enter(), await enter()];
    let room = roomOf(ann);
    const { world } = room;
    playerOf(ann).coins = 40;
    room.characterOf(playerOf(ann)).x = 77;
    room.tools.get(ann.sessionId).wear = 5;
    world.attach(room.tools.get(bob.sessionId), room.tools.get(ann.sessionId));
    world.transfer(room.cows[0], playerOf(bob));
    room.cows[1].friend = room.characterOf(playerOf(bob));
    world.create(first.Tool, { wear: 8 }, { owner: playerOf(bob), visibleTo: { team: 'red' } });
    world.setTeam(playerOf(ann), 'red');
    world.move(playerOf(ann), world.area('barn'));

    for (let edits = 0; edits < 2; edits++) {
      room = await edit(Farm, ann, bob);
      expect([ann.player.coins, ann.character.x, bob.player.coins]).toEqual([40, 77, 3]);
      const tool = room.tools.get(ann.sessionId);
      expect([tool.wear, tool.parent.owner === playerOf(ann), tool.children.length]).toEqual([5, true, 1]);
      expect(room.world.query(first.Tool).count).toBe(3);
      expect(room.cows[0].owner).toBe(playerOf(bob));
      expect(room.cows[1].friend).toBe(room.characterOf(playerOf(bob)));
      expect(room.world.areaOf(playerOf(ann)).name).toBe('barn');
      expect([room.board.joins, room.board.host]).toEqual([2, ann.sessionId]);
      expect([...room.board.farmers].map(({ sessionId }) => sessionId)).toEqual([ann.sessionId, bob.sessionId]);
      const seen = () => [...ann.world.query(first.Tool)].find(({ wear }) => wear === 8);
      await eventually(() => expect(seen()?.owner.sessionId).toBe(bob.sessionId));
    }
  });

  it('keeps the centres of a view', async () => {
    const Ward = archetype('Ward', { ...sent, fields: { at: field(codec.pos2).position() } });
    const game = catalog({ Ward });
    class Field extends replicatedRoom(game, { grid: { min: -512, max: 512 }, viewRadius: 16 }) {
      wards = [-256, 0, 256].map((x) => this.world.create(Ward, { at: { x, y: 0 } }));
    }
    await start(Field);
    const client = await enter({}, game);
    const { world, wards } = roomOf(client);
    world.setView(playerOf(client), { centres: [wards[0], { x: 256, y: 0 }] });
    const room = await edit(Field, client);
    room.wards[0].at.x = -384;
    const seen = () => Array.from(client.world.query(Ward), ({ at }) => at.x).sort((a, b) => a - b);
    await eventually(() => expect(seen()).toEqual([-384, 256]));
  });

  it('keeps a player who is offline through two of them', async () => {
    await start(first.Farm);
    const [ann, bob] = [await enter(), await enter()];
    playerOf(bob).coins = 40;
    roomOf(bob).cows[0].friend = playerOf(bob);
    const seat = bindingOf(roomOf(bob)).seats.get(bob.sessionId);
    const token = bob.reconnectionToken;
    // As a page that has gone away and not yet loaded again.
    const back = vi.spyOn(matchMaker.controller, 'invokeMethod').mockRejectedValue(new Error('away'));
    seat.client.ref.terminate();
    await eventually(() => expect(seat.session.state).toBe('dropped'));
    bob.leave();
    back.mockRestore();
    await edit(first.Farm, ann);
    const room = await edit(first.Farm, ann);
    expect([room.cows[0].friend, room.world.query(first.Tool).count]).toEqual([null, 1]);
    await expect(enter({ reconnectionToken: token })).rejects.toMatchObject({ code: 522 });
    const page = await enter({ options: { 'shapewire:ticket': token } });
    expect(page.player.coins).toBe(40);
    expect(room.cows[0].friend).toBe(playerOf(page));
    expect((await enter({ options: { 'shapewire:ticket': token } })).player.coins).toBe(3);
  });

  it('makes what the edited onCreate adds, and does not double what listeners make', async () => {
    const withListeners = (rocks) =>
      class extends first.Farm {
        onCreate() {
          this.world.onCreate(first.Cow, (cow) => this.world.create(first.Tool, {}, { parent: cow }));
          this.world.onDelete(first.Cow, () => this.world.create(first.Rock));
          super.onCreate();
          for (let i = 0; i < rocks; i++) this.world.create(first.Rock);
        }
      };
    await start(withListeners(0));
    const client = await enter();
    let room = roomOf(client);
    for (const cow of room.cows.splice(0, 2)) room.world.delete(cow);
    const counts = () => [first.Cow, first.Tool, first.Rock].map((shape) => room.world.query(shape).count);
    room = await edit(withListeners(0), client);
    expect(counts()).toEqual([1, 2, 3]);
    for (let i = 0; i < 4; i++) room.world.create(first.Cow);
    room = await edit(withListeners(1), client);
    expect(counts()).toEqual([5, 6, 4]);
    expect([...room.world.query(first.Cow)].map(({ children }) => children.length)).toEqual([1, 1, 1, 1, 1]);
  });

  it('leads each client to its own room, which has its options, its lock and what onCacheRoom gave', async () => {
    class Farm extends first.Farm {
      round = 0;
      onCreate({ level, password }) {
        Object.assign(this, { level, password });
      }
      onCacheRoom = () => ({ round: this.round });
      onRestoreRoom = ({ round }) => (this.round = round);
    }
    await start(Farm);
    const options = (level) => ({
      level,
      password: 'sesame',
      idToken: 'a-founders-token',
      me: { jwt: 'a-nested-one' },
    });
    const clients = [1, 2].map((level) => enter({ method: 'create', options: options(level), token: 'a-sign-in' }));
    const [ann, bob] = await Promise.all(clients);
    const ids = [ann.roomId, bob.roomId];
    const secrets = ['a-founders-token', 'a-nested-one', 'a-sign-in', ann.reconnectionToken.split(':')[1]];
    secrets.push(bindingOf(roomOf(ann)).seats.get(ann.sessionId).reentry.ticket);
    roomOf(ann).round = 5;
    await roomOf(ann).lock();
    await roomOf(bob).setPrivate();
    const back = reentered([ann, bob]);
    await server.drain();
    expect(filesOnShelf().map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
    for (const file of filesOnShelf())
      for (const secret of secrets) expect(readFileSync(file, 'latin1')).not.toContain(secret);
    await start(Farm);
    await back;
    expect([ann.roomId, bob.roomId]).toEqual(ids);
    expect(roomOf(ann)).toMatchObject({ level: 1, password: 'sesame', round: 5, locked: true });
    expect(roomOf(bob)).toMatchObject({ level: 2, round: 0, locked: false });
    expect(ids).not.toContain((await enter()).roomId);
    expect(filesOnShelf()).toEqual([]);
  });

  it("keeps each entity in the room's field that it was moved to, in its place", async () => {
    class Farm extends first.Farm {
      sold = new Set();
      stalls = [null, null, null];
      awake = [];
      milking = new Map();
      onCreate() {
        super.onCreate();
        this.cows.push(this.world.create(first.Cow), this.world.create(first.Cow));
        for (const [age, cow] of this.cows.entries()) cow.age = age;
      }
      onJoin(client) {
        this.milking.set(client.sessionId, this.cows.pop());
        this.awake.push(this.playerOf(client));
      }
    }
    await start(Farm);
    const [ann, bob] = [await enter(), await enter()];
    let room = roomOf(ann);
    room.sold.add((room.stalls[1] = room.cows.shift()));
    room.cows.reverse();
    room.awake.shift();
    const ages = (cows) => Array.from(cows, (cow: { age: number }) => cow?.age ?? null);
    for (let edits = 0; edits < 2; edits++) {
      room = await edit(Farm, ann, bob);
      expect([room.cows, room.sold, room.stalls].map(ages)).toEqual([[2, 1], [0], [null, 0, null]]);
      expect(room.awake.map(({ sessionId }) => sessionId)).toEqual([bob.sessionId]);
      const milking = Object.fromEntries([...room.milking].map(([id, cow]) => [id, cow.age]));
      expect(milking).toEqual({ [ann.sessionId]: 4, [bob.sessionId]: 3 });
    }
  });

  it('renames a session id in what comes back with another player, whoever is first', async () => {
    await start(first.Farm);
    const [ann, bob] = [await enter(), await enter()];
    roomOf(ann).world.create(first.Board, { host: bob.sessionId }, { owner: playerOf(ann) });
    roomOf(ann).world.create(first.Board, { host: ann.sessionId }, { owner: playerOf(bob) });
    const room = await edit(first.Farm, ann, bob);
    const hostFor = (client) => [...room.world.query(first.Board)].find(({ owner }) => owner === playerOf(client)).host;
    expect([hostFor(ann), hostFor(bob)]).toEqual([bob.sessionId, ann.sessionId]);
  });

  it('keeps the world through an edit that adds onRestoreRoom, and through an onCacheRoom that throws', async () => {
    class Farm extends first.Farm {
      round = 1;
      onCacheRoom = () => ({ round: BigInt(this.round) });
      onRestoreRoom = ({ round }) => (this.round = round);
    }
    await start(first.Farm);
    const client = await enter();
    playerOf(client).coins = 40;
    for (let edits = 0; edits < 2; edits++) {
      await edit(Farm, client);
      expect(client.player.coins).toBe(40);
    }
  });

  it('keeps a player whose onJoin throws, for their page to claim after the fix', async () => {
    await start(first.Farm);
    const client = await enter();
    playerOf(client).coins = 40;
    const token = client.reconnectionToken;
    const closed = new Promise((done) => client.onClose(done));
    await edit(
      class extends first.Farm {
        onJoin() {
          this.board.joins++;
          throw new TypeError('a slip');
        }
      },
    );
    expect(await closed).toEqual({ code: 526, reason: 'a slip' });
    await edit(first.Farm);
    const page = await enter({ options: { 'shapewire:ticket': token } });
    expect([page.player.coins, roomOf(page).board.joins]).toEqual([40, 1]);
  });

  it('does not double a room that the program makes as it starts', async () => {
    const open = async () => matchMaker.getLocalRoomById((await matchMaker.createRoom('farm', { level: 1 })).roomId);
    await start(first.Farm);
    (await open()).cows[0].age = 7;
    await edit(first.Farm);
    expect((await open()).cows[0].age).toBe(7);
    expect(await matchMaker.query()).toHaveLength(1);
  });

  it('loses nothing to an onCreate that throws and is then mended', async () => {
    await start(first.Farm);
    const client = await enter();
    playerOf(client).coins = 40;
    await edit(
      class extends first.Farm {
        onCreate() {
          throw new TypeError('a slip');
        }
      },
    );
    await edit(first.Farm, client);
    expect(client.player.coins).toBe(40);
  });

  it('starts afresh, and says why, when a value no longer fits', async () => {
    await start(first.Farm);
    const client = await enter({}, null);
    roomOf(client).cows[0].age = 7;
    playerOf(client).coins = 40;
    const warn = vi.fn();
    vi.spyOn(logger, 'child').mockReturnValue({ ...quiet, info() {}, debug() {}, warn } as never);
    const room = await edit(farm({ age: codec.enum([1, 2].map(String)) }).Farm, client);
    expect(warn).toHaveBeenCalledExactlyOnceWith(
      { reason: expect.stringMatching(/^Cow\.age is stored as 7/) },
      expect.stringContaining('starts afresh'),
    );
    expect([room.cows.length, playerOf(client).coins, filesOnShelf()]).toEqual([3, 3, []]);
  });
});

describe('an edit of a game that saves', () => {
  class Town extends town.Town {
    onCreate() {
      super.onCreate();
      this.world.onCreate(town.Cart, () => this.chest.gold++);
      this.world.onDelete(town.Cart, () => this.world.create(town.Item, { kind: 99 }));
    }
    onJoin(client) {
      super.onJoin(client);
      const player = this.playerOf(client);
      if (!this.isRestored(player)) this.world.create(town.Item, { kind: 1 }, { parent: player });
    }
  }

  it('adds what is unsaved to what the database has, and changes none of that', async () => {
    await start(Town);
    const [ann, guest] = [await enter(town.as('ann'), town.game), await enter({}, town.game)];
    let room = roomOf(ann);
    const cart = room.world.create(town.Cart, { speed: 6 });
    room.world.create(town.Item, { kind: 2 }, { parent: cart });
    Object.assign(room.chest, { opens: 4, keeper: playerOf(guest) });
    room.chest.members.add(playerOf(ann));
    room.chest.members.add(cart);
    Object.assign(playerOf(ann), { gold: 50, combo: 3, mood: 2 });
    playerOf(guest).gold = 60;
    playerOf(guest).children[0].kind = 3;
    const kinds = () => [...room.world.query(town.Item)].map(({ kind }) => kind).sort();

    for (let edits = 0; edits < 2; edits++) {
      room = await edit(Town, ann, guest);
      expect(kinds()).toEqual([1, 2, 3]);
      expect([room.chests().count, room.chest.gold, room.chest.opens]).toEqual([1, 101, 4]);
      const [member, restored] = room.chest.members;
      expect([member === playerOf(ann), restored.speed, restored.children[0].kind]).toEqual([true, 6, 2]);
      expect(room.chest.keeper).toBe(playerOf(guest));
      expect([ann.player.gold, ann.player.combo, ann.player.mood, guest.player.gold]).toEqual([50, 3, 2, 60]);
    }

    for (const client of [ann, guest]) client.leave();
    await server.close();
    await start(Town, { dev: false });
    room = roomOf(await enter(town.as('ann'), town.game));
    expect([kinds(), room.chest.gold, room.world.query(town.Cart).count]).toEqual([[1, 2], 101, 0]);
  });

  it("does not double what a guest's onLeave puts in the database", async () => {
    class Dropping extends Town {
      onLeave(client) {
        for (const item of this.playerOf(client).children) this.world.attach(item, this.chest);
      }
    }
    await start(Dropping);
    const guest = await enter({}, town.game);
    const room = await edit(Dropping, guest);
    expect([...room.world.query(town.Item)].map(({ parent }) => parent === playerOf(guest))).toEqual([true]);
  });
});

describe('nothing is kept', () => {
  async function ageAfter(stop: () => Promise<unknown>, settings = {}) {
    await start(first.Farm, settings);
    const client = await enter();
    roomOf(client).cows[0].age = 7;
    await stop();
    client.leave();
    await start(first.Farm);
    return roomOf(await enter()).cows[0].age;
  }
  const drainAnd = (change: (file: string) => void) => () => server.drain().then(() => filesOnShelf().forEach(change));

  it('unless the server is drained', async () => expect(await ageAfter(() => server.drain())).toBe(7));
  it('by close()', async () => expect(await ageAfter(() => server.close())).toBe(1));
  it('without dev', async () => expect(await ageAfter(() => server.drain(), { dev: false })).toBe(1));
  it('in production', async () =>
    expect(await ageAfter(() => server.drain(), { env: { NODE_ENV: ' Production' } })).toBe(1));
  it('for over an hour', async () => expect(await ageAfter(drainAnd((file) => utimesSync(file, 1, 1)))).toBe(1));
  it('in a damaged file', async () => expect(await ageAfter(drainAnd((file) => writeFileSync(file, '?')))).toBe(1));
});
