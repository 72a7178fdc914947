import { createHash } from 'node:crypto';

/** What a client that re-enters shows of the session that it had. The client can alter all of it. */
export interface Ticket {
  /** It is never stored. */
  readonly secret: string;
  /** How often the game had closed the world by then. */
  readonly closings: number;
  /** How often its account had been signed in to, that time included. 0 for a guest. */
  readonly signIns: number;
}

/** 128 bits. `random` is in [0, 1). */
export function newSecret(random: () => number): string {
  const word = (): string => Math.floor(random() * 2 ** 32).toString(16);
  return Array.from({ length: 4 }, () => word().padStart(8, '0')).join('');
}

/** What the store knows a ticket by. */
export const idOf = ({ secret }: Ticket): number =>
  createHash('sha256').update(`id ${secret}`).digest().readUIntBE(0, 6);

export const writeTicket = ({ secret, closings, signIns }: Ticket): string => `${secret}.${closings}.${signIns}`;

/** Anything else counts as no ticket. */
export function readTicket(text: unknown): Ticket | undefined {
  if (typeof text !== 'string' || !/^[\da-f]{1,32}\.\d{1,15}\.\d{1,15}$/.test(text)) return undefined;
  const [secret, closings, signIns] = text.split('.');
  return { secret, closings: Number(closings), signIns: Number(signIns) };
}
