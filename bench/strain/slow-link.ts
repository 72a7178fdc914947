// A client on a link that carries half of what our room sends, behind a relay that buffers the rest as a proxy does.
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { type AddressInfo, connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineRoom, defineServer, Room } from '@colyseus/core';
import { Encoder, schema, t } from '@colyseus/schema';
import { Client } from '@colyseus/sdk';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { archetype, catalog, codec } from 'shapewire';
import { join } from 'shapewire/client';
import { logger, replicatedRoom } from 'shapewire/server';

const UNITS = 1000;
const BYTES_PER_SECOND = 40_000;
const SECONDS = 8;
const STEP_MS = 20;

/** A room whose units get new values on every tick, of which every tenth is the time. */
interface Side {
  readonly room: new () => Room;
  /** Resolves with a function that gives the oldest time that the client has. */
  join(url: string): Promise<() => number | undefined>;
}

const valueFor = (unit: number): number => (unit % 10 === 0 ? performance.now() : Math.random() * 2 ** 32) >>> 0;
const oldest = (values: readonly number[]): number | undefined =>
  values.length === UNITS ? Math.min(...values.filter((_, unit) => unit % 10 === 0)) : undefined;

function schemaSide(): Side {
  Encoder.BUFFER_SIZE = 1 << 20;
  const Unit = schema({ value: t.uint32() }, 'Unit');
  const State = schema({ units: t.array(Unit) }, 'State');
  return {
    room: class extends Room {
      override state = new State();

      override onCreate(): void {
        for (let unit = 0; unit < UNITS; unit++) this.state.units.push(new Unit({ value: valueFor(unit) }));
      }

      override onBeforePatch(): void {
        for (let unit = 0; unit < UNITS; unit++) this.state.units[unit].value = valueFor(unit);
      }
    },
    async join(url) {
      const room = await new Client(url).joinOrCreate('room', {}, State);
      return () => oldest(room.state.units?.map(({ value }: { value: number }) => value) ?? []);
    },
  };
}

function shapewireSide(): Side {
  const fields = { value: codec.u32 };
  const Unit = archetype('Unit', { replicated: 'reliable', propagates: 'serverAuthoritative', fields });
  const game = catalog({ Unit });
  logger.level = 'warn';
  return {
    room: class extends replicatedRoom(game) {
      readonly units = Array.from({ length: UNITS }, (_, unit) => this.world.create(Unit, { value: valueFor(unit) }));

      override onTick(): void {
        for (let unit = 0; unit < UNITS; unit++) this.units[unit].value = valueFor(unit);
      }
    },
    async join(url) {
      const room = await join(game, url, 'room');
      const inOrder = () => [...room.world.query(Unit)].sort((a, b) => a.netId - b.netId);
      return () => oldest(inOrder().map(({ value }) => value));
    },
  };
}

async function slowRelayTo(port: number): Promise<number> {
  const relay = createServer((client) => {
    const server = connect(port, '127.0.0.1');
    let waiting = Buffer.alloc(0);
    let sentAt = performance.now();
    client.setNoDelay().pipe(server.setNoDelay());
    server.on('data', (bytes) => (waiting = Buffer.concat([waiting, bytes])));
    setInterval(() => {
      const size = Math.round(((performance.now() - sentAt) * BYTES_PER_SECOND) / 1000);
      sentAt = performance.now();
      client.write(waiting.subarray(0, size));
      waiting = waiting.subarray(size);
    }, STEP_MS);
    for (const socket of [client, server]) socket.on('error', () => {});
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  return (relay.address() as AddressInfo).port;
}

/** The greatest age of the client's oldest value. It leaves its sockets open, for the process to end. */
export async function slowLink(subject: string): Promise<{ behindSeconds: number }> {
  const side = subject === 'schema' ? schemaSide() : shapewireSide();
  const server = createHttpServer();
  const transport = new WebSocketTransport({ server });
  const rooms = { room: defineRoom(side.room) };
  await defineServer({ rooms, transport, greet: false, gracefullyShutdown: false }).listen(0, '127.0.0.1');
  const port = await slowRelayTo((server.address() as AddressInfo).port);
  const writtenAt = await side.join(`ws://127.0.0.1:${port}`);
  const joinedAt = performance.now();
  let behindMs = 0;
  while (performance.now() - joinedAt < SECONDS * 1000) {
    await sleep(STEP_MS);
    behindMs = Math.max(behindMs, performance.now() - (writtenAt() ?? joinedAt));
  }
  return { behindSeconds: behindMs / 1000 };
}
