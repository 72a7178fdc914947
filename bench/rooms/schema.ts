import { Room, type Client as Seated } from '@colyseus/core';
import { schema, t } from '@colyseus/schema';
import type { Client } from '@colyseus/sdk';
import { type Bot, drift, GRID, Progress, ROOM_NAME, SEATS, THINGS, TICK_RATE } from './match.ts';

const Unit = schema({ x: t.quantized(GRID), y: t.quantized(GRID), number: t.uint8() }, 'Unit');
const State = schema({ things: t.array(Unit), players: t.map(Unit) }, 'State');

export class Match extends Room {
  override maxClients = SEATS;
  override state = new State();
  readonly progress = new Progress();

  override onCreate(): void {
    const { state, progress } = this;
    for (let number = 0; number < THINGS; number++) state.things.push(new Unit({ number, x: 0, y: 0 }));
    this.onMessage('steer', (client: Seated, { x }: { x: number }) => {
      const player = state.players.get(client.sessionId);
      if (player) player.x = x;
      progress.commands++;
    });
    this.setSimulationInterval((ms) => {
      if (!progress.tick(ms / 1000)) return;
      for (const thing of state.things) {
        thing.x = drift(2 * thing.number, progress.seconds);
        thing.y = drift(2 * thing.number + 1, progress.seconds);
      }
    }, 1000 / TICK_RATE);
  }

  override onJoin(client: Seated): void {
    this.state.players.set(client.sessionId, new Unit());
  }
}

export async function join(client: Client, roomId?: string): Promise<Bot> {
  const room = await (roomId ? client.joinById(roomId, {}, State) : client.create(ROOM_NAME, {}, State));
  return {
    roomId: room.roomId,
    steer: (x) => room.send('steer', { x }),
    sight: () => ({
      things: [...room.state.things].flatMap(({ x, y }) => [x, y]),
      players: [...room.state.players.values()].map(({ x }) => x),
    }),
  };
}
