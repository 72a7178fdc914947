import type { IncomingMessage } from 'node:http';
import type { RequestHandler } from 'express';
import { ipKeyGenerator, MemoryStore, type Options, rateLimit } from 'express-rate-limit';
import { refuse } from '../refuse.ts';
import type { ServerSettings } from '../settings.ts';
import { addressOf } from '../visitors.ts';

const WINDOW_MS = 60_000;
export const TOO_MANY = 'too many matchmaking requests (MATCHMAKING_PER_MINUTE)';

const keyOf = (request: IncomingMessage, { TRUST_PROXY }: ServerSettings): string =>
  ipKeyGenerator(addressOf(request, TRUST_PROXY));

/** Lets an address make this share of MATCHMAKING_PER_MINUTE requests. */
export function limited(settings: ServerSettings, share: number): RequestHandler {
  return rateLimit({
    windowMs: WINDOW_MS,
    limit: Math.ceil(settings.MATCHMAKING_PER_MINUTE * share),
    keyGenerator: (request) => keyOf(request, settings),
    handler: (_, response) => refuse(response, 429, TOO_MANY),
    validate: false,
  });
}

/** An address's reconnections and sockets that found no seat. With a rate of their own, they block no join. */
export class Guesses {
  private readonly settings: ServerSettings;
  private readonly store = new MemoryStore();

  constructor(settings: ServerSettings) {
    this.settings = settings;
    this.store.init({ windowMs: WINDOW_MS } as Options);
  }

  async areUsedUp(request: IncomingMessage): Promise<boolean> {
    const { totalHits = 0, resetTime = 0 } = (await this.store.get(keyOf(request, this.settings))) ?? {};
    return totalHits >= this.settings.MATCHMAKING_PER_MINUTE && Number(resetTime) > Date.now();
  }

  /** Counts one, and says whether it was within the rate. */
  async count(request: IncomingMessage): Promise<boolean> {
    const { totalHits } = await this.store.increment(keyOf(request, this.settings));
    return totalHits <= this.settings.MATCHMAKING_PER_MINUTE;
  }
}
