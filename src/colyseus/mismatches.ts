import type { Client, Room } from '@colyseus/core';
import { type Connections, HELLO_TIMEOUT_MS } from '../engine/connections.ts';
import { CLOSE_CODES } from '../protocol/refusal.ts';
import type { Environment } from './environment.ts';

interface Parts {
  readonly room: Room;
  readonly environment: Environment;
  readonly connections: Connections;
}

/** Clients that were built on another catalog. They get no player, and stay only until they can be told what differs. */
export class Mismatches {
  private readonly parts: Parts;
  /** Each with the function that cancels its timeout. */
  private readonly waiting = new Map<Client, () => void>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  has(client: Client): boolean {
    return this.waiting.has(client);
  }

  add(client: Client): void {
    const { environment } = this.parts;
    this.waiting.set(
      client,
      environment.after(HELLO_TIMEOUT_MS, () => this.turnAway(client, 'helloTimeout')),
    );
  }

  remove(client: Client): void {
    this.waiting.get(client)?.();
    this.waiting.delete(client);
  }

  turnAway(client: Client, reason: 'catalogMismatch' | 'helloTimeout'): void {
    const { room, connections } = this.parts;
    const close = (): void => room.kickClient(client.sessionId, CLOSE_CODES[reason], reason);
    this.remove(client);
    connections.turnAway({ send: (bytes) => client.raw(bytes), close }, reason);
  }
}
