import type { Client, Room } from '@colyseus/core';
import type { RequestHooks } from '../gate/requests.ts';

/** A game's room, as the adapter calls it. */
export type GameRoom = Room &
  RequestHooks & {
    onTick?(seconds: number): unknown;
    accountOf?(client: Client, options: Record<string, unknown>): unknown;
    rolesOf(client: Client, options: Record<string, unknown>): readonly string[];
  };
