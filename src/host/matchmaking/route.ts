import { type AuthContext, createAuthContext, ErrorCode, matchMaker, Room } from '@colyseus/core';
import express, { type Request, type Response, type Router } from 'express';
import { faultLogger, logger } from '../../colyseus/logger.ts';
import { listingOf } from '../../colyseus/matchmaker-internals.ts';
import { bindingOf } from '../../colyseus/room.ts';
import { TICKET_OPTION } from '../../protocol/reentry.ts';
import { allowCrossOrigin } from '../cross-origin.ts';
import { refuse } from '../refuse.ts';
import { secretsOf, without } from '../secrets.ts';
import type { ServerSettings } from '../settings.ts';
import { vet } from '../visitors.ts';
import { Question } from './eligibility.ts';
import { type Guesses, limited, TOO_MANY } from './rates.ts';
import type { Seating } from './seating.ts';

const BODY_BYTES = 16 * 1024;
const DEEPEST = 32;
/** `create` always makes a room, so one address gets this share of its requests for it. */
const CREATE_SHARE = 0.1;
/** A deploy sends all of an address's players at once, and a roll-back again. Anybody can claim to be one of them. */
const REENTRY_SHARE = 3;

export interface MatchmakingHost {
  readonly settings: ServerSettings;
  readonly seating: Seating;
  readonly guesses: Guesses;
  /** Why this process takes no new players, if it does not. */
  whyUnready(): string | undefined;
  /** Hears why, each time that it stops taking them. Returns a function that ends this. */
  onUnready(listener: (why: string) => void): () => void;
  onAnswered(status: number): void;
}

interface Answer {
  readonly seat?: object;
  readonly status: number;
  readonly message: string;
}

const nestsPast = (depth: number, value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (depth === 0 || Object.values(value).some((inner) => nestsPast(depth - 1, inner)));

/** Colyseus calls an object's own methods on the options, and copies them by recursion, midway through making a room. */
function whyMalformed(options: object): string | undefined {
  if (Array.isArray(options)) return 'join options must be a JSON object';
  if (nestsPast(DEEPEST, options)) return `join options nest at most ${DEEPEST} deep`;
  const reserved = ['hasOwnProperty', '__proto__'].find((key) => Object.hasOwn(options, key));
  return reserved && `no join option may be named ${reserved}`;
}

function contextOf(request: Request): AuthContext {
  const headers = new Headers(Object.entries(request.headers).map(([name, value]) => [name, String(value)]));
  const req = new globalThis.Request(`http://localhost/matchmake${request.url}`, { method: 'POST', headers });
  return createAuthContext({ headers, req });
}

async function seatFor(host: MatchmakingHost, request: Request, signal: AbortSignal): Promise<Answer> {
  const { method, room } = request.params as Record<string, string>;
  const options: object = request.body ?? {};
  const malformed = whyMalformed(options);
  if (malformed) return { status: 400, message: malformed };
  const context = contextOf(request);
  try {
    return { seat: await host.seating.reserve({ method, room, options, context, signal }), status: 200, message: '' };
  } catch (thrown) {
    if (thrown instanceof Question) return { status: thrown.code, message: thrown.message };
    const { code, message = '' } = (thrown ?? {}) as { code?: number; message?: string };
    const isStatus = Number.isInteger(code) && Number(code) >= 400 && Number(code) < 600;
    const status = isStatus ? Number(code) : code ? ErrorCode.APPLICATION_ERROR : ErrorCode.MATCHMAKE_UNHANDLED;
    const unexpected = status === ErrorCode.MATCHMAKE_UNHANDLED || status === ErrorCode.APPLICATION_ERROR;
    const reason = without(secretsOf(context.token, options), message);
    const log = unexpected && !signal.aborted ? faultLogger.warn : logger.debug.bind(logger);
    log({ method, room, status, reason }, 'a matchmaking request failed');
    return { status, message };
  }
}

/** A request that is under way when Redis falls silent would wait for as long as Redis does. */
function seatWhileReady(host: MatchmakingHost, request: Request, signal: AbortSignal): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const turnAway = (message: string): void => resolve({ status: 503, message });
    const unready = host.whyUnready();
    if (unready) return turnAway(unready);
    if (signal.aborted) return turnAway('the request was given up');
    signal.addEventListener('abort', host.onUnready(turnAway));
    seatFor(host, request, signal).then(resolve, reject);
  });
}

function closingOf(response: Response): AbortSignal {
  const closing = new AbortController();
  if (response.closed) closing.abort();
  else response.once('close', () => closing.abort());
  return closing.signal;
}

/** What `matchMaker.reconnect` gives for a room of this process, less the line that it logs for each failure. */
function heldSeatIn(room: Room, token: unknown): object | undefined {
  const mayTry = typeof token === 'string' && matchMaker.controller.exposedMethods.includes('reconnect');
  const sessionId = mayTry && !bindingOf(room)?.reentries.isMoving && room.checkReconnectionToken(token);
  return sessionId ? matchMaker.buildSeatReservation(listingOf(room), sessionId) : undefined;
}

/** Colyseus leaves the rooms of a dead process listed, and never tells their clients that they are gone. */
async function unlessGone(roomId: string, failure: Answer): Promise<Answer> {
  const listing = await matchMaker.driver.findOne({ roomId });
  if (listing && (await matchMaker.healthCheckProcessId(listing.processId))) return failure;
  return { status: ErrorCode.MATCHMAKE_INVALID_ROOM_ID, message: `room "${roomId}" has been disposed.` };
}

/** Only a failure counts against the address, so that a network's players all come back from a blink. */
async function resume(host: MatchmakingHost, request: Request, signal: AbortSignal): Promise<Answer> {
  const { guesses } = host;
  const tooMany = { status: 429, message: TOO_MANY };
  const isPastRate = await guesses.areUsedUp(request);
  // A player may come back to a room here for as long as it runs. A try at any other room costs Redis some work.
  const room = matchMaker.getLocalRoomById(String(request.params.room));
  const isHere = room instanceof Room;
  if (isPastRate) {
    const seat = isHere && heldSeatIn(room, request.body?.reconnectionToken);
    return seat ? { seat, status: 200, message: '' } : tooMany;
  }
  let answer = await (isHere ? seatFor : seatWhileReady)(host, request, signal);
  if (!isHere && answer.status === ErrorCode.MATCHMAKE_UNHANDLED)
    answer = await unlessGone(String(request.params.room), answer);
  return answer.seat || answer.status === 503 || (await guesses.count(request)) ? answer : tooMany;
}

/** Stands in for Colyseus's own route, which has no limit on rate or size. */
export function matchmaking(host: MatchmakingHost): Router {
  const { settings } = host;
  const [limitAll, limitCreating] = [limited(settings, 1), limited(settings, CREATE_SHARE)];
  const limitReentries = limited(settings, REENTRY_SHARE);
  const readBody = express.json({ limit: BODY_BYTES, inflate: false, type: () => true });
  const router = express.Router();
  router.use((request, response, next) => {
    if (request.method === 'POST') response.once('finish', () => host.onAnswered(response.statusCode));
    if (vet(request, settings)) allowCrossOrigin(request, response, next);
    else refuse(response, 403, 'this page may not join (ALLOWED_ORIGINS)');
  });
  router.post(
    '/:method/:room',
    // The body says which rate applies, and one that cannot be read counts too.
    (request, response, next) =>
      readBody(request, response, (error) => {
        response.locals.unreadable = error;
        next();
      }),
    (request, response, next) => {
      const { method } = request.params;
      if (method === 'reconnect') next();
      else if (method === 'joinOrCreate' && request.body?.[TICKET_OPTION]) limitReentries(request, response, next);
      else limitAll(request, response, next);
    },
    (request, response, next) => (request.params.method === 'create' ? limitCreating(request, response, next) : next()),
    (_, response, next) => next(response.locals.unreadable),
    async (request, response) => {
      const signal = closingOf(response);
      const { seat, status, message } = await (request.params.method === 'reconnect'
        ? resume(host, request, signal)
        : seatWhileReady(host, request, signal));
      if (seat) response.json(seat);
      else refuse(response, status, message);
    },
  );
  return router;
}
