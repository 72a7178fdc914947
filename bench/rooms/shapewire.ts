import type { Client } from '@colyseus/sdk';
import { archetype, catalog, codec, command, field, MainCharacter, mixin } from 'shapewire';
import { join as joinRoom } from 'shapewire/client';
import { replicatedRoom } from 'shapewire/server';
import { type Bot, drift, GRID, Progress, ROOM_NAME, SEATS, THINGS, TICK_RATE } from './match.ts';

const Body = mixin('Body', {
  extends: [MainCharacter],
  replicated: 'reliable',
  propagates: 'serverAuthoritative',
  fields: { position: field(codec.pos2).position(), number: codec.u8 },
});
const Thing = archetype('Thing', { replicated: 'reliable', includes: [Body] });
const Steer = command('Steer', { fields: { x: codec.f32 } });
const game = catalog({ Body, Thing, Steer });

export class Match extends replicatedRoom(game, { grid: GRID, tickRate: TICK_RATE }) {
  override maxClients = SEATS;
  readonly progress = new Progress();

  override onCreate(): void {
    for (let number = 0; number < THINGS; number++) this.world.create(Thing, { number });
    this.handle(Steer, ({ character }, { x }) => {
      character.position.x = x;
      this.progress.commands++;
    });
  }

  override onTick(seconds: number): void {
    const { progress } = this;
    if (!progress.tick(seconds)) return;
    for (const { position, number } of this.world.query(Thing)) {
      position.x = drift(2 * number, progress.seconds);
      position.y = drift(2 * number + 1, progress.seconds);
    }
  }
}

export async function join(client: Client, roomId?: string): Promise<Bot> {
  const room = await joinRoom(game, client, roomId ?? ROOM_NAME, { method: roomId ? 'joinById' : 'create' });
  return {
    roomId: room.roomId,
    steer: (x) => room.send(Steer, { x }),
    sight: () => ({
      things: [...room.world.query(Thing)]
        .sort((a, b) => a.number - b.number)
        .flatMap(({ position }) => [position.x, position.y]),
      players: [...room.world.query(Body)].filter((body) => !body.is(Thing)).map(({ position }) => position.x),
    }),
  };
}
