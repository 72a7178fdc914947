import { archetype, catalog, codec, command, event, field, MainCharacter, mixin, rpc } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { apart, frames, GRID, SPEED, walkingGame } from '../support/netcode.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const { Body, Walk } = walkingGame();
const Aim = mixin('Aim', {
  extends: [MainCharacter],
  replicated: 'unreliable',
  propagates: 'ownershipBased',
  fields: { aim: codec.u8 },
});
const Sign = archetype('Sign', { ...server, fields: { text: field(codec.str(16)).indexed() } });
const Marker = archetype('Marker', { fields: { about: codec.ref(Sign), size: codec.u8 } });
const Wolf = archetype('Wolf', { ...server, fields: { teeth: codec.u8 } });
const Ring = event('Ring', { fields: { from: codec.str(16) } });
const Note = command('Note', { fields: { number: codec.varUInt } });
const Count = rpc('Count', { fields: { number: codec.varUInt } });
const shapes = { Body, Walk, Aim, Sign, Marker, Ring, Note, Count };

const roomOf = (text, game, options) =>
  class extends replicatedRoom(game, options) {
    ran = [];
    sign = this.world.create(Sign, { text });
    onCreate() {
      for (const message of [Note, Count]) this.handle(message, (_, { number }) => void this.ran.push(number));
    }
    rolesOf(_, { role = 'player' }) {
      return [role];
    }
  };

async function start(link = {}) {
  const Town = roomOf('town', catalog(shapes), { grid: GRID });
  const Wild = roomOf('wild', catalog({ Wolf, ...shapes }), { grid: { min: -64, max: 64 }, tickRate: 10 });
  const sim = await simulate({ town: Town, wild: Wild });
  onTestFinished(() => sim.close());
  const client = await sim.join('town', { latency: 60, ...link });
  await sim.advance(3000);
  const wild = await sim.open('wild');
  wild.world.create(Wolf);
  const sendTo = (room, options = {}) => void sim.roomOf(client).travel(sim.playerOf(client), room.roomName, options);
  const travel = async (room, options?) => {
    sendTo(room, options);
    await sim.until(new Promise((arrived) => client.onTravel(arrived)), 2000);
  };
  return { sim, client, town: sim.rooms.town, wild, sendTo, travel };
}

describe('a client that is sent to a room with another catalog, grid and tick rate', () => {
  it('keeps its listeners and queries, and hears the old entities leave before the new ones enter', async () => {
    const { sim, client, town, wild, travel } = await start();
    const heard = [];
    const [signs, { player, clock }] = [client.world.query(Sign), client];
    client.world.onEnter(Sign, ({ text }) => heard.push(`enter ${text}, player ${client.player.exists}`));
    client.world.onLeave(Sign, ({ text }, why) => heard.push(`${why} ${text}, player ${client.player.exists}`));
    client.world.onChange(Sign, ({ text }) => heard.push(`change ${text}`));
    client.world.onEnter(Sign, () => expect(heard).toHaveLength(1))();
    client.on(Ring, ({ from }) => heard.push(`ring ${from}`));
    client.onStatus((status) => heard.push(status));
    client.onTravel((name) => heard.push(`travel ${name}`));
    client.onReenter(() => heard.push('reenter'));
    town.emit(Ring, { from: 'town' }, 'everyone');
    await travel(wild);
    wild.sign.text = 'wilder';
    wild.emit(Ring, { from: 'wild' }, 'everyone');
    await sim.settle();
    expect(heard).toEqual([
      ...['enter town, player true', 'ring town', 'reconnecting', 'left town, player true'],
      ...['enter wild, player true', 'connected', 'travel wild', 'change wilder', 'ring wild'],
    ]);
    expect([...signs]).toEqual([client.world.lookup(Sign.field.text, 'wilder')]);
    expect([player.exists, client.player.netId]).toEqual([false, sim.playerOf(client).netId]);
    expect([client.roomId, client.sessionId, clock.tickMs]).toEqual([wild.roomId, 'traveller1', 100]);
    expect(Math.abs(clock.serverTick - wild.world.tick)).toBeLessThan(2);
  });

  it('keeps its prediction, mappings and datagrams, and is never without a character', async () => {
    const { sim, client, wild, sendTo } = await start();
    const me = client.predict(Walk);
    client.map(Aim.field.aim, { pull: () => 7 });
    await frames(sim, 1000, () => me.update({ x: 1, y: 0 }));
    await frames(sim, 500, () => me.update({ x: 0, y: 0 }));
    const { x } = sim.playerOf(client).character.position;
    sendTo(wild);
    await frames(sim, 2000, () => [
      me.update({ x: 0, y: client.roomId === wild.roomId ? 1 : 0 }),
      client.character.aim,
    ]);
    await frames(sim, 1000, () => me.update({ x: 0, y: 0 }));
    const real = sim.playerOf(client).character;
    expect([real.position.x, real.aim, client.channel]).toEqual([x, 7, 'datagram']);
    expect(real.position.y).toBeGreaterThan(SPEED * 1.5);
    expect(apart(me.state.position, real.position)).toBeLessThan(0.01);
  });

  it('sends the new room none of the datagrams that were meant for the old', async () => {
    const { sim, client, town, wild, sendTo } = await start();
    const me = client.predict(Walk);
    // Each of these journeys ends at another point between two inputs.
    for (const room of [wild, town, wild, town]) {
      sendTo(room);
      await frames(sim, 1510, () => me.update({ x: 1, y: 0 }));
    }
    expect(sim.logs.filter(({ msg }) => msg.includes('[malformed]'))).toEqual([]);
  });

  it('takes its local entities along, with no reference into the old room', async () => {
    const { client, wild, travel } = await start();
    const oldSign = client.world.query(Sign).first();
    const marker = client.world.create(Marker, { about: oldSign, size: 3 });
    await travel(wild);
    const sign = client.world.query(Sign).first();
    expect(sign.netId).toBe(oldSign.netId);
    expect([marker.size, marker.about, marker.owner]).toEqual([3, null, client.player]);
    expect(client.world.query(Marker).first()).toBe(marker);
    marker.about = sign;
    expect(marker.about).toBe(sign);
    await client.world.delete(marker);
    expect(client.world.query(Marker).count).toBe(0);
  });

  it('runs nothing in the new room that was made for the old, and is told of each that did not run', async () => {
    const { sim, client, town, wild, sendTo } = await start();
    const [old, fresh, refused] = [[], [], []];
    client.onRefusal(({ code }) => refused.push(code));
    await frames(
      sim,
      2000,
      (number) => {
        if (number === 10) sendTo(wild);
        (client.world.query(Sign).first().text === 'town' ? old : fresh).push(number);
        if (number % 2) client.send(Note, { number });
        else client.call(Count, { number }).catch(({ code }) => refused.push(code));
      },
      40,
    );
    await sim.advance(500);
    expect(wild.ran).toEqual(fresh);
    expect(town.ran).toEqual(old.slice(0, town.ran.length));
    expect(refused.length).toBeGreaterThan(1);
    expect(refused).toEqual(old.slice(town.ran.length).map(() => 'offline'));
  });

  it('has the roles of each room, and predicts again after being a spectator', async () => {
    const { sim, client, town, wild, travel } = await start();
    const me = client.predict(Walk);
    await travel(wild, { role: 'spectator' });
    await frames(sim, 300, () => me.update({ x: 1, y: 0 }));
    expect([client.roles, wild.stats.recentRefusals]).toEqual([['spectator'], []]);
    await travel(town);
    await frames(sim, 1000, () => me.update({ x: 1, y: 0 }));
    expect(sim.playerOf(client).character.position.x).toBeGreaterThan(SPEED * 0.8);
  });

  it('reads the new catalog if it has no shapes, and resumes there after a drop and a reload', async () => {
    const { sim, client, wild, travel } = await start({ catalog: null });
    await travel(wild);
    const wolf = client.world.query('Wolf').first();
    sim.link(client).drop(500);
    await sim.settle();
    expect(wolf.exists).toBe(true);
    expect((await sim.reload(client)).roomId).toBe(wild.roomId);
  });

  it('stays away if its player has asked to leave', async () => {
    const { sim, client, wild, sendTo } = await start();
    sendTo(wild);
    await client.leave();
    await sim.advance(1000);
    expect([client.status, wild.clients.length]).toEqual(['closed', 0]);
  });
});
