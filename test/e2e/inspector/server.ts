import { Refusal, replicatedRoom, serve } from 'shapewire/server';
import { Buy, Chest, Cull, Fumble, Gem, game, saved, Wolf } from './game.ts';

const WOLVES = 40;

class Moor extends replicatedRoom(game, { grid: { min: 0, max: 200 }, viewRadius: 40 }) {
  static worldOf() {
    return saved ? 'moor' : null;
  }

  onCreate() {
    const { world } = this;
    for (let i = 0; i < WOLVES; i++) {
      const position = { x: 20 + ((i * 61) % 160), y: 20 + ((i * 37) % 160) };
      const health = [60, 600, 0.9996][i] ?? 100 + i;
      world.create(Wolf, { position, health, maxHealth: i === 3 ? 60 : 600, mood: i % 3 ? 'calm' : 'hungry' });
    }
    if (!this.restored) {
      const parent = world.create(Chest, { position: { x: 95, y: 105 }, code: 4321, gold: 777, wear: 0.3333 });
      for (const cut of ['rose', 'pear']) world.create(Gem, { cut }, { parent });
    }
    this.handle(Buy, (_, { item }) => {
      throw new Refusal('tooPoor', `You cannot afford ${item}`);
    });
    this.handle(Fumble, function dropIt(_, { item }) {
      throw new RangeError(`No pocket for ${item}`);
    });
    this.handle(Cull, (_, { keep }) => {
      for (const wolf of [...world.query(Wolf)].slice(keep)) world.delete(wolf);
    });
  }

  onJoin(client, { name }) {
    const player = this.playerOf(client);
    player.name = name;
    player.character.position = { x: 60 + 20 * this.clients.length, y: 100 };
  }

  onTick(seconds: number) {
    for (const { position, netId } of this.world.query(Wolf)) {
      position.x += Math.cos(netId + this.world.tick / 30) * 3 * seconds;
      position.y += Math.sin(netId + this.world.tick / 30) * 3 * seconds;
    }
  }
}

await serve({ rooms: { moor: Moor } });
