import { archetype, catalog, codec, event, field, listOf, Player } from 'shapewire';
import { expect, it } from 'vitest';
import { diceFrom } from '../soak/dice.ts';
import { simulatedGame } from '../support/simulation.ts';

// The soak's worlds are small. These have crowds, so that a client is up to date with only some of a tile's entities.

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const fields = { position: field(codec.pos2).position(), count: codec.u16, kind: codec.interned(16) };
const Ant = archetype('Ant', { ...server, fields: { ...fields, load: listOf(codec.u8) } });
const Nest = archetype('Nest', { ...server, fields: { ...fields, map: codec.blob(3000) } });
const Gnat = archetype('Gnat', { ...server, replicated: 'unreliable', fields: { position: fields.position } });
const Seen = event('Seen', { fields: { entity: codec.entityRef } });
const game = catalog({ Ant, Nest, Gnat, Seen });
const grid = { min: -128, max: 128, cellSize: 64 };

const ROOMS = [
  { grid, limits: { frameBytes: 2500 } },
  { grid, viewRadius: 50, limits: { frameBytes: 1500 } },
  { grid, viewRadius: 50, bytesPerSecond: 30_000 },
  { grid },
];

it.each(Array.from({ length: 12 }, (_, i) => i + 1))(
  'crowds in flux end exact on every client: seed %i',
  async (seed) => {
    const { sim, room, world } = await simulatedGame(game, ROOMS[seed % ROOMS.length], {
      seed,
      firstTick: 2 ** 32 - 40,
    });
    const dice = diceFrom(sim.random);
    const somewhere = () => ({ x: dice.between(-100, 100), y: dice.between(-100, 100) });
    const area = world.createArea('hill');
    let entities = [];
    const spawn = () =>
      entities.push(world.create(dice.pick([Ant, Ant, Ant, Ant, Gnat, Gnat, Nest]), { position: somewhere() }));
    const anyPlayer = () => dice.pick([...world.query(Player)]);
    const deeds = [
      spawn,
      (entity) => world.delete(entities.splice(entities.indexOf(entity), 1)[0]),
      (entity) => (world.tick % 2 ? (entity.position = somewhere()) : world.teleport(entity, somewhere())),
      (entity) => world.transfer(entity, dice.chance(0.4) ? anyPlayer() : null),
      (entity) => world.move(entity, dice.chance(0.3) ? area : null),
      (entity) => room.emit(Seen, { entity }, { seeing: entity }),
      (entity) => entity.is(Gnat) || (entity.kind = `kind ${dice.below(50)}`),
      (entity) => entity.is(Ant) && (entity.load.count < 5 ? entity.load.add(dice.below(9)) : entity.load.removeAt(0)),
      (entity) => entity.is(Nest) && (entity.map = new Uint8Array(dice.below(3000))),
    ];
    for (let i = 0; i < 400; i++) spawn();
    const links = [{}, { bandwidth: 40_000, latency: 80, proxied: true }, { datagrams: false }];
    const clients = await Promise.all(links.map((link) => sim.join(link)));
    const highest = new Map();
    for (let tick = 0; tick < 80; tick++) {
      for (const entity of entities.slice(0, dice.pick([0, 150, 150, 400]))) {
        entity.position.x += dice.between(-0.2, 0.2);
        if (!entity.is(Gnat)) entity.count++;
      }
      for (let i = dice.pick([2, 5, 60]); i > 0; i--) dice.pick(deeds)(dice.pick(entities));
      if (tick === 0 || dice.chance(0.1))
        world.setView(anyPlayer(), seed % 4 === 1 || seed % 4 === 2 ? { centre: somewhere() } : {});
      if (dice.chance(0.05)) world.move(anyPlayer(), dice.pick([area, null]));
      if (dice.chance(0.02)) sim.link(dice.pick(clients)).drop(100);
      await sim.tick();
      // What a player owns in an area goes when they leave it.
      entities = entities.filter(({ exists }) => exists);
      for (const ant of clients.flatMap((client) => [...client.world.query(Ant)])) {
        if (ant.count < (highest.get(ant) ?? 0)) expect.fail(`the count of ${ant.netId} went back`);
        highest.set(ant, ant.count);
      }
    }
    await sim.settle();
    sim.assertConverged();
    expect(sim.logs.filter(({ level }) => level === 'error')).toEqual([]);
  },
);
