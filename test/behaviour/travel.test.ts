import { archetype, catalog, codec, command, field, MainCharacter, mixin, Player, rpc } from 'shapewire';
import { replicatedRoom, TRAVELLED } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { LETTER_BOX } from '../../src/colyseus/travel/network.ts';
import { TICKET_OPTION } from '../../src/protocol/reentry.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Enter = rpc('Enter', { fields: { room: codec.str(16) } });
const Trip = command('Trip', { fields: {} });

function shapesOf(saved: boolean, kind = codec.u16) {
  const saves = saved ? { saved } : {};
  const Item = archetype('Item', { ...server, ...saves, fields: { kind } });
  const Chest = archetype('Chest', { ...server, ...saves, fields: { gold: codec.varUInt } });
  const Bag = archetype('Bag', { ...server, fields: { size: codec.u8 } });
  const fields = { gold: codec.varUInt, combo: field(codec.u8).notSaved(), bag: codec.ref(Bag), best: codec.ref(Item) };
  const Wallet = mixin('Wallet', { ...server, ...saves, extends: [Player], fields });
  const Body = mixin('Body', {
    ...server,
    extends: [MainCharacter],
    fields: { position: field(codec.pos2).position() },
  });
  return { Item, Chest, Bag, Wallet, Body, Enter, Trip };
}

/** A client's token is its account, or `guest`. */
function roomOf(name: string, shapes, hooks = {}, limits = {}) {
  const game = catalog(shapes);
  const saves = shapes.Item?.options.saved;
  class Place extends replicatedRoom(game, { grid: { min: -64, max: 64 }, limits }) {
    static worldOf = saves ? ({ world = name }) => world : undefined;
    heard = [];
    get chest() {
      return this.world.query(shapes.Chest).first();
    }
    onCreate() {
      if (!this.restored) this.world.create(shapes.Chest);
      this.handle(Enter, ({ player }, { room }) => this.travel(player, room));
    }
    onAuth(_client, _options, { token }) {
      return { id: token };
    }
    accountOf({ auth }) {
      return auth.id === 'guest' ? null : auth.id;
    }
    onJoin(client) {
      const arrival = this.arrivalOf(client);
      this.heard.push(arrival ? `${arrival.isReturn ? 'back in' : 'from'} ${arrival.from}` : 'join');
      this.playerOf(client).character.position = { x: 1, y: 1 };
    }
    onLeave(_client, code) {
      this.heard.push(code === TRAVELLED ? 'travelled' : 'left');
    }
  }
  class WithHooks extends Place {}
  Object.assign(WithHooks.prototype, hooks);
  return WithHooks;
}

const contents = (entity) =>
  entity.children.map((child) => [child.archetype.name, child.kind ?? child.size, ...contents(child)]).sort();
const summary = (player) => ({
  fields: [player.gold, player.combo, player.bag?.size, player.best?.kind],
  contents: [contents(player), contents(player.character)],
});
const BELONGINGS = {
  fields: [10, 3, 5, 2],
  contents: [
    [
      ['Bag', 5, ['Item', 2]],
      ['Item', 300],
    ],
    [['Item', 7]],
  ],
};
const KINDS = [
  { who: 'an account', token: 'ann', saved: true },
  { who: 'a guest', token: 'guest', saved: true },
  { who: 'a player of a game that saves nothing', token: 'ann', saved: false },
];

async function start({ token = 'ann', saved = true, town = {}, wild = {}, wildShapes = undefined, limits = {} } = {}) {
  const shapes = shapesOf(saved);
  const classes = { town: roomOf('town', shapes, town, limits), wild: roomOf('wild', wildShapes ?? shapes, wild) };
  const sim = await simulate(classes, { quiet: true, patience: 1 });
  onTestFinished(() => sim.close());
  const client = await sim.join('town', { token, latency: 20 });
  const [player, { world }] = [sim.playerOf(client), sim.rooms.town];
  const bag = world.create(shapes.Bag, { size: 5 }, { parent: player });
  Object.assign(player, { gold: 10, combo: 3, bag, best: world.create(shapes.Item, { kind: 2 }, { parent: bag }) });
  world.create(shapes.Item, { kind: 300 }, { parent: player });
  world.create(shapes.Item, { kind: 7 }, { parent: player.character });
  player.character.position = { x: 8, y: 9 };
  const told = [];
  client.onTravel((name) => told.push(name));
  client.onStatus((status) => told.push(status));
  const go = (room = 'wild', options?) => sim.until(sim.roomOf(client).travel(sim.playerOf(client), room, options));
  const expectIn = async (name: string, has: object = BELONGINGS) => {
    await sim.until(() => client.status === 'connected' && sim.roomOf(client).roomName === name);
    await sim.settle();
    expect(summary(sim.playerOf(client))).toEqual(has);
    expect(sim.roomOf(client).world.query(Player).count).toBe(1);
  };
  /** Runs `act` once, as the first letter of this type reaches either room. */
  const onLetter = (type: string, act: () => void) => {
    let isDue = true;
    for (const { prototype } of Object.values(classes)) {
      const take = prototype[LETTER_BOX];
      prototype[LETTER_BOX] = function (letter) {
        if (isDue && letter.type === type) [isDue] = [false, act()];
        return take.call(this, letter);
      };
    }
  };
  return { sim, client, player, shapes, classes, told, go, expectIn, onLetter, town: sim.rooms.town };
}

const refuse = () => {
  throw new Error('no');
};
const wait = (room, ms) => new Promise((resolve) => room.clock.setTimeout(resolve, ms));

describe.for(KINDS)('$who', (kind) => {
  it('travels there and back with all that they contain, saved or not', async () => {
    const { sim, client, player, town, told, shapes, go, expectIn } = await start(kind);
    await go();
    expect([player.exists, town.world.query(shapes.Item).count]).toEqual([false, 0]);
    await expectIn('wild');
    expect(sim.rooms.wild.isRestored(sim.playerOf(client))).toBe(kind.saved);
    await go('town');
    await expectIn('town');
    expect([town.heard, sim.rooms.wild.heard]).toEqual([
      ['join', 'travelled', 'from wild'],
      ['from town', 'travelled'],
    ]);
    expect(told).toEqual(['reconnecting', 'connected', 'wild', 'reconnecting', 'connected', 'town']);
    expect(sim.logs.filter(({ level }) => level !== 'info')).toEqual([]);
  });

  it('travels to the room that they are in', async () => {
    const { town, go, expectIn } = await start(kind);
    await go('town');
    await expectIn('town');
    expect(town.heard).toEqual(['join', 'travelled', 'from town']);
  });

  it.for([
    ['an unknown name', 'noSeat', {}, 'nowhere'],
    ['a failing onCreate', 'noSeat', { wild: { onCreate: refuse } }],
    ['onAuth', 'refused', { wild: { onAuth: () => false } }],
    ['rolesOf', 'refused', { wild: { rolesOf: refuse } }],
    ['a catalog that the client cannot play', 'refused', { wildShapes: shapesOf(kind.saved, codec.str(4)) }],
    ...(kind.saved ? [['accountOf', 'refused', { wild: { accountOf: async () => refuse() } }]] : []),
  ])('is not disturbed by %s', async ([, code, settings, room]) => {
    const { player, town, told, go, expectIn } = await start({ ...kind, ...settings });
    await expect(go(room)).rejects.toMatchObject({ name: 'Refusal', code });
    await expectIn('town');
    expect([player.exists, town.heard, told]).toEqual([true, ['join'], []]);
  });

  const rob = (room, client) => {
    const player = room.playerOf(client);
    room.chest.gold += player.gold;
    player.gold = 0;
    room.world.attach(player.best, room.chest);
  };
  it.for([
    [
      'an onJoin that throws',
      {
        wild: {
          onJoin(client) {
            rob(this, client);
            refuse();
          },
        },
      },
    ],
    [
      'an onJoin that rejects later',
      {
        wild: {
          onJoin() {
            return wait(this, 700).then(refuse);
          },
        },
      },
    ],
    ['an onJoin that never ends', { wild: { onJoin: () => new Promise(() => {}) } }],
    ['a value that does not fit', { wildShapes: shapesOf(kind.saved, codec.u8) }],
  ])('is put back after %s, on the same handle and in the same place', async ([, settings]) => {
    const { sim, client, player, town, told, go, expectIn } = await start({ ...kind, ...settings });
    const { character } = player;
    const area = town.world.createArea('inn');
    town.world.move(player, area);
    await expect(go()).rejects.toMatchObject({ code: 'refused' });
    expect([sim.playerOf(client) === player, player.character === character]).toEqual([true, true]);
    expect([{ ...character.position }, character.scope === area]).toEqual([{ x: 8, y: 9 }, true]);
    await expectIn('town');
    expect([town.heard, told]).toEqual([
      ['join', 'travelled', 'back in town'],
      ['reconnecting', 'connected'],
    ]);
    const { chest, world } = sim.rooms.wild;
    expect([chest.gold, chest.children, world.query(Player).count]).toEqual([0, [], 0]);
  });

  it.for(['fails', 'crashes'])('does not get back what an onJoin took and stored before it %s', async (end) => {
    const { sim, go, expectIn } = await start({
      ...kind,
      wild: {
        async onJoin(client) {
          rob(this, client);
          await wait(this, 700);
          if (end === 'crashes') sim.crash(this, { keepsLease: true });
          refuse();
        },
      },
    });
    await expect(go()).rejects.toMatchObject({ code: end === 'fails' ? 'refused' : 'unreachable' });
    // A room that stores nothing takes what it had with it.
    if (!kind.saved && end === 'crashes') return expectIn('town');
    const rest = [
      ['Bag', 5],
      ['Item', 300],
    ];
    await expectIn('town', { fields: [0, 3, 5, undefined], contents: [rest, [['Item', 7]]] });
    const { chest } = await sim.open('wild');
    expect([chest.gold, contents(chest)]).toEqual([10, [['Item', 2]]]);
  });

  it.for(['expect', 'handOver'])('stays if the destination dies at its %s', async (step) => {
    const { sim, go, expectIn, onLetter } = await start(kind);
    onLetter(step, () => sim.crash(sim.rooms.wild, { keepsLease: true }));
    await expect(go()).rejects.toMatchObject({ code: 'unreachable' });
    await expectIn('town');
  });

  it('arrives if the source dies once it has handed them over', async () => {
    const { sim, town, player, expectIn } = await start({ ...kind, wild: { onJoin: () => sim.crash(town) } });
    void town.travel(player, 'wild');
    await expectIn('wild');
  });

  it('comes back from a destination that stalls, which then does not keep them', async () => {
    let resume: () => void;
    const { sim, go, expectIn } = await start({
      ...kind,
      wild: {
        onJoin() {
          resume = sim.pause(this);
          return wait(this, 100);
        },
      },
    });
    const wild = await sim.open('wild');
    await expect(go()).rejects.toMatchObject({ code: 'unreachable' });
    resume();
    await sim.advance(15_000);
    await expectIn('town');
    expect(wild.clients).toHaveLength(0);
  });

  it('is in one room with all that they had, whenever their network fails', async () => {
    const ends = new Set();
    for (let ms = 0; ms < 200; ms += 20) {
      const { sim, client, town, player, expectIn } = await start(kind);
      const wild = await sim.open('wild');
      const outcome = town.travel(player, 'wild').then(
        () => 'wild',
        () => 'town',
      );
      await sim.advance(ms);
      sim.link(client).drop(300);
      const end = await sim.until(outcome);
      await expectIn(end);
      expect((end === 'town' ? wild : town).world.query(Player).count).toBe(0);
      ends.add(`${end} ${town.heard.at(-1)}`);
      await sim.close();
    }
    expect([ends.has('town back in town'), ends.has('wild travelled')]).toEqual([true, true]);
  });
});

describe.for(['ann', 'guest'])('the ticket of %s, who has travelled to a world that takes no direct joins', (token) => {
  async function inside(onArrivalInTown?: () => void) {
    const wild = {
      onAuth(client) {
        return this.arrivalOf(client) !== undefined;
      },
    };
    const town = {
      onAuth: () => ({ id: token, password: 'hunter2' }),
      onJoin(client) {
        if (this.arrivalOf(client)) onArrivalInTown?.();
      },
    };
    const scene = await start({ token, town, wild });
    const { sim, client, go } = scene;
    await go();
    await sim.advance(200);
    const options = { [TICKET_OPTION]: client.parts.welcome.reentry.ticket };
    const crash = () => {
      sim.crash(sim.roomOf(client));
      return sim.until(new Promise((done) => [client.onReenter(done), client.onClose(done)]));
    };
    return { ...scene, crash, options, show: () => sim.join('wild', { token: 'bob', options }) };
  }

  it('lets them through one crash after another, before the new room has committed', async () => {
    const { sim, client, crash } = await inside();
    sim.store.latency = 200;
    await crash();
    await crash();
    expect(client.status).toBe('connected');
    expect(sim.roomOf(client).clients[0].auth).toEqual({ id: token, password: 'hunter2' });
  });

  it.for(['restart', 'crash'])('lets them back in after a %s at any moment of being turned back', async (end) => {
    for (let ms = 60; ms <= 260; ms += 20) {
      const { sim, client } = await inside(refuse);
      const wild = sim.roomOf(client);
      void wild.travel(sim.playerOf(client), 'town');
      await sim.advance(ms);
      await sim[end](wild);
      await sim.until(
        () => client.status === 'closed' || (client.status === 'connected' && sim.roomOf(client) !== wild),
      );
      expect([ms, client.status, sim.roomOf(client).roomName]).toEqual([ms, 'connected', 'wild']);
    }
  });

  it('is the only way to read their sign-in from the store', async () => {
    const { sim, options } = await inside();
    const segments = [...sim.store.memory.entries.values()].flatMap((entry) => entry.stored.segments);
    const stored = Buffer.concat(segments.map(({ bytes }) => bytes)).toString();
    expect(stored).toContain('visas');
    expect(stored).not.toContain('hunter2');
    expect(stored).not.toContain(options[TICKET_OPTION].split('.')[0]);
  });

  it('opens nothing in the room that they travelled to', async () => {
    await expect((await inside()).show()).rejects.toThrow('onAuth failed');
  });

  it('holds one seat in the next', async () => {
    const { sim, client, crash, show } = await inside();
    await crash();
    const first = sim.playerOf(client);
    await show();
    await sim.tick();
    expect(first.exists).toBe(false);
  });

  it.for(['left', 'been kicked', 'travelled on'])('opens nothing once they have come back and %s', async (end) => {
    const { sim, client, crash, show, go } = await inside();
    await crash();
    const wild = sim.roomOf(client);
    wild.autoDispose = false;
    if (end === 'left') await sim.until(client.leave());
    else if (end === 'been kicked') wild.kickClient(client.sessionId);
    else await go('town');
    await sim.advance(700);
    await expect(show()).rejects.toThrow('onAuth failed');
    await sim.restart(wild);
    await expect(show()).rejects.toThrow('onAuth failed');
  });
});

describe('a journey', () => {
  it('that is turned back makes no traveller of a player who joined directly', async () => {
    const { sim, client, go, expectIn, town } = await start({ wild: { onJoin: refuse } });
    await expect(go()).rejects.toMatchObject({ code: 'refused' });
    await expectIn('town');
    await Promise.all([sim.until(new Promise((back) => client.onReenter(back))), sim.restart(town)]);
    expect(sim.roomOf(client).heard).toEqual(['join']);
  });

  it('keeps the sign-in, and gives the destination options that no client can forge', async () => {
    const seen = [];
    const { sim, go } = await start({
      wild: {
        onAuth(client) {
          return this.arrivalOf(client) ? { id: 'somebody' } : false;
        },
        onJoin: ({ auth }, options) => seen.push([auth, options]),
      },
    });
    await go('wild', { gate: 'north' });
    expect(seen).toEqual([[{ id: 'ann' }, { gate: 'north' }]]);
    await expect(sim.join('wild', { token: 'bob', options: { gate: 'north' } })).rejects.toThrow('onAuth failed');
  });

  it('is remembered by a world that takes no direct joins, through a deploy and a crash', async () => {
    const seen = [];
    const { sim, client, go } = await start({
      wild: {
        onAuth(client) {
          return this.arrivalOf(client)?.from === 'town' && client.auth.id === 'ann';
        },
        onJoin(client) {
          seen.push(this.arrivalOf(client));
        },
      },
    });
    await go('wild', { gate: 'north' });
    for (const end of [() => sim.restart(sim.roomOf(client)), () => sim.crash(sim.roomOf(client))]) {
      await sim.advance(200);
      await Promise.all([sim.until(new Promise((back) => client.onReenter(back))), end()]);
    }
    const arrival = { from: 'town', options: { gate: 'north' }, isReturn: false };
    expect(seen).toEqual([false, true, true].map((isReentry) => ({ ...arrival, isReentry })));
    expect(client.player.gold).toBe(10);
  });

  it('is refused at once for a sign-in that could not cross to another process', async () => {
    const { town, player } = await start({ town: { onAuth: () => ({ id: 'ann', since: 1n }) } });
    expect(() => town.travel(player, 'wild')).toThrow('client.auth goes along, so it must be fit for JSON');
  });

  it('is logged once while it keeps failing in the same way', async () => {
    const { sim, go } = await start();
    for (const room of ['nowhere', 'nowhere', 'nowhere', 'elsewhere']) await go(room).catch(() => {});
    expect(sim.logs.filter(({ msg }) => msg === 'a player did not travel')).toHaveLength(2);
  });

  it('outlasts an onLeave that never ends, and is not begun while the database is down', async () => {
    const { sim, town, go, expectIn } = await start({ town: { onLeave: () => new Promise(() => {}) } });
    await sim.open('wild');
    sim.store.down = true;
    await sim.advance(4000);
    await expect(go()).rejects.toThrow('The database does not answer');
    expect(town.heard).toEqual(['join']);
    sim.store.down = false;
    await sim.advance(1000);
    await go();
    await expectIn('wild');
  });

  it('turns back a player of a room that holds no seats for those who drop', async () => {
    const { go, expectIn } = await start({ saved: false, wild: { onJoin: refuse }, limits: { reconnectionGrace: 0 } });
    await expect(go()).rejects.toMatchObject({ code: 'refused' });
    await expectIn('town');
  });

  it('asks a static onAuth, and refuses another account', async () => {
    const { classes, go, expectIn } = await start({ wild: { accountOf: () => 'bob' } });
    await expect(go()).rejects.toThrow('names another account');
    classes.wild.onAuth = async (token) => token !== 'ann';
    await expect(go()).rejects.toThrow('onAuth failed');
    await expectIn('town');
  });

  it('tells a caller of a full room, and frees the seat of a client that never comes', async () => {
    const { sim, client, town, player, go, expectIn } = await start();
    const wild = await sim.open('wild');
    wild.maxClients = 1;
    const bob = await sim.join('wild', { token: 'bob' });
    await expect(client.call(Enter, { room: 'wild' })).rejects.toMatchObject({ code: 'noSeat' });
    await bob.leave();
    sim.link(client).drop(11_000);
    await expect(go()).rejects.toMatchObject({ code: 'timeout' });
    await expectIn('town');
    expect([player.exists, town.heard]).toEqual([true, ['join']]);
    await go();
    await expectIn('wild');
  });

  it('waits for a dropped player, and takes along all that happens until they leave', async () => {
    const { sim, client, town, player, expectIn } = await start({
      town: {
        onLeave(client) {
          this.playerOf(client).gold += 100;
        },
      },
    });
    sim.link(client).drop(2000);
    await sim.advance(100);
    const journey = town.travel(player, 'wild');
    expect(town.travel(player, 'town')).toBe(journey);
    await sim.advance(1000);
    player.gold += 5;
    await sim.until(journey);
    await expectIn('wild', { ...BELONGINGS, fields: [115, 3, 5, 2] });
  });

  it('is called off by a kick, and by the failure of the handler that began it', async () => {
    const { sim, client, town, player, expectIn } = await start();
    let journey: Promise<void>;
    town.handle(Trip, () => {
      journey = town.travel(player, 'wild');
      refuse();
    });
    client.send(Trip, {});
    await sim.advance(1000);
    await expect(journey).rejects.toMatchObject({ code: 'undone' });
    await expectIn('town');
    journey = town.travel(player, 'wild');
    await sim.advance(10);
    town.kickClient(client.sessionId);
    await expect(sim.until(journey)).rejects.toMatchObject({ code: 'left' });
    await sim.advance(1000);
    expect([client.session.closure.reason, sim.rooms.wild.heard]).toEqual(['kicked', []]);
  });

  it('may be awaited in onJoin', async () => {
    const shapes = shapesOf(true);
    const town = roomOf('town', shapes, {
      async onJoin(client) {
        this.playerOf(client).gold = 4;
        await this.travel(this.playerOf(client), 'wild');
        this.heard.push('gone');
      },
    });
    const sim = await simulate({ town, wild: roomOf('wild', shapes) }, { patience: 1 });
    onTestFinished(() => sim.close());
    const client = await sim.join('town', { token: 'ann', latency: 20 });
    await sim.advance(500);
    expect([sim.roomOf(client).roomName, client.player.gold]).toEqual(['wild', 4]);
    expect(sim.rooms.town.heard).toEqual(['travelled', 'gone']);
  });

  it('loses to a second sign-in at any moment, which has all that was saved', async () => {
    for (let ms = 0; ms < 200; ms += 15) {
      const { sim, client, town, player } = await start();
      sim.store.latency = 20;
      await sim.open('wild');
      void town.travel(player, 'wild');
      await sim.advance(ms);
      const second = await sim.join('town', { token: 'ann', options: { world: 'city' } });
      await sim.until(() => client.status === 'closed');
      await sim.settle();
      const { gold, children } = sim.playerOf(second);
      expect([client.session.closure.reason, gold, children.length], `${ms}`).toEqual(['signedInElsewhere', 10, 2]);
      expect([town, sim.rooms.wild].map(({ world }) => world.query(Player).count)).toEqual([0, 0]);
      await sim.close();
    }
  });

  it('leaves a deploy of either room with the player in one of them', async () => {
    for (const name of ['town', 'wild']) {
      for (let ms = 0; ms < 160; ms += 25) {
        const { sim, client, town, player } = await start();
        await sim.open('wild');
        void town.travel(player, 'wild');
        await sim.advance(ms);
        await sim.restart(sim.rooms[name]);
        await sim.advance(2000);
        const players = [sim.rooms.town, sim.rooms.wild].flatMap(({ world }) => [...world.query(Player)]);
        expect([client.status, players.map(({ gold }) => gold)], `${name} ${ms}`).toEqual(['connected', [10]]);
        await sim.close();
      }
    }
  });

  it('does not double a saved item that a guest has just picked up, if the source then crashes', async () => {
    const { sim, town, player, shapes, expectIn } = await start({
      token: 'guest',
      wild: { onJoin: () => sim.crash(town) },
    });
    const item = town.world.create(shapes.Item, { kind: 1 });
    await sim.open('wild');
    await town.save();
    town.world.attach(item, player.character);
    void town.travel(player, 'wild');
    const carried = [
      ['Item', 1],
      ['Item', 7],
    ];
    await expectIn('wild', { ...BELONGINGS, contents: [BELONGINGS.contents[0], carried] });
    expect((await sim.open('town')).world.query(shapes.Item).count).toBe(0);
  });

  it('keeps fields through a room whose catalog lacks them, and refuses one that lacks an archetype', async () => {
    const { Wallet: _, ...noWallet } = shapesOf(false);
    const first = await start({ saved: false, wildShapes: noWallet });
    await first.go();
    await first.go('town');
    await first.expectIn('town', { ...BELONGINGS, fields: [10, 3, undefined, undefined] });

    const { Bag: __, ...noBag } = noWallet;
    const second = await start({ saved: false, wildShapes: noBag });
    await expect(second.go()).rejects.toThrow('does not fit this room');
    await second.expectIn('town');
  });

  it('leaves an account in the database while its player is in a room that stores none', async () => {
    const { go, expectIn } = await start({ wildShapes: shapesOf(false) });
    await go();
    await expectIn('wild', { fields: [0, 3, 5, undefined], contents: [[['Bag', 5]], []] });
    await go('town');
    const contents = [
      [
        ['Bag', 5],
        ['Item', 2],
        ['Item', 300],
      ],
      [['Item', 7]],
    ];
    await expectIn('town', { fields: [10, 3, 5, 2], contents });
  });

  it('cannot be claimed by a client that closes with its code', async () => {
    const { sim, client, town } = await start();
    sim.link(client).cut(TRAVELLED);
    sim.link(client).drop(60_000);
    await sim.until(() => town.heard.length > 1);
    expect(town.heard).toEqual(['join', 'left']);
  });
});
