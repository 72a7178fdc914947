import { archetype, catalog, codec, field, Listed, listOf } from 'shapewire';
import { listRooms, replicatedRoom } from 'shapewire/server';
import { simulate } from 'shapewire/testing';
import { describe, expect, it, onTestFinished } from 'vitest';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const Match = archetype('Match', {
  ...server,
  includes: [Listed],
  fields: { map: field(codec.str(8)).default('plain') },
});
const Stray = archetype('Stray', { replicated: 'reliable' });
const Bag = archetype('Bag', { ...server, includes: [Listed], fields: { names: listOf(codec.u8) } });
const lobby = catalog({ Match, Stray, Bag });

class Game extends replicatedRoom(catalog({})) {
  async onCreate({ seats = Infinity, hidden = false, ...metadata }) {
    this.maxClients = seats;
    await this.setPrivate(hidden);
    await this.setMetadata(metadata);
  }
}

async function open(roomName = 'game', shape = Match) {
  class Lobby extends replicatedRoom(lobby) {
    onCreate = () => listRooms(this, roomName, shape);
  }
  const sim = await simulate({ game: Game, other: class extends Game {}, lobby: Lobby });
  onTestFinished(() => sim.close());
  return sim;
}

const listOn = (client) =>
  [...client.world.query(Match)].map((match) => [match.map, match.clients, match.maxClients, match.locked]);

describe('listRooms', () => {
  it('has the public rooms of one name in its first frame, with only the metadata that is declared', async () => {
    const sim = await open();
    const room = await sim.create('game', { map: 'dunes', password: 'sesame' });
    const hidden = await sim.create('game', { map: 'cellar', hidden: true });
    await sim.create('other', { map: 'moon' });
    const client = await sim.join('lobby', { recording: true });
    expect(listOn(client)).toEqual([['dunes', 0, undefined, false]]);
    expect(client.world.query(Match).first().roomId).toBe(room.roomId);
    const received = sim
      .link(client)
      .received.map(({ bytes }) => Buffer.from(bytes).toString('latin1'))
      .join();
    expect(['dunes', 'sesame', 'cellar', hidden.roomId].filter((text) => received.includes(text))).toEqual(['dunes']);
  });

  it('follows a room as it opens, fills, changes, hides and closes', async () => {
    const sim = await open();
    const client = await sim.join('lobby');
    const listAfter = async (step) => {
      await sim.until(step);
      await sim.advance(600);
      return listOn(client);
    };
    expect(await listAfter(sim.create('game', { seats: 1 }))).toEqual([['plain', 0, 1, false]]);
    const { game } = sim.rooms;
    expect(await listAfter(sim.join('game'))).toEqual([['plain', 1, 1, true]]);
    expect(await listAfter(game.setMetadata({ map: 'dunes' }))).toEqual([['dunes', 1, 1, true]]);
    expect(await listAfter(game.setPrivate())).toEqual([]);
    expect(await listAfter(game.setPrivate(false))).toHaveLength(1);
    expect(await listAfter(game.disconnect())).toEqual([]);
  });

  it('shows the default for metadata that does not fit, and warns once', async () => {
    const sim = await open();
    await sim.create('game', { map: 'far too long a name' });
    await sim.create('game', { map: 'dunes' });
    const client = await sim.join('lobby');
    await sim.advance(2000);
    expect(listOn(client).map(([map]) => map)).toEqual(['plain', 'dunes']);
    expect(sim.logs.filter(({ level }) => level === 'warn').map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/Match\.map/),
    ]);
  });

  it.each([
    ['gmae', Match, /gmae/],
    ['game', Stray, /includes Listed/],
    ['game', Bag, /Bag\.names: .*codec\.list/],
  ])('does not start on a mistake', async (roomName, shape, message) => {
    await expect((await open(roomName, shape)).open('lobby')).rejects.toThrow(message);
  });
});
