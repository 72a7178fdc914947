import { createAuthContext, ErrorCode, matchMaker } from '@colyseus/core';
import express, { type Request, type RequestHandler, type Response, type Router } from 'express';
import { ipKeyGenerator, rateLimit } from 'express-rate-limit';
import { logger } from '../colyseus/logger.ts';
import { secretsOf, without } from './secrets.ts';
import type { ServerSettings } from './settings.ts';
import { addressOf, vet } from './visitors.ts';

const BODY_BYTES = 16 * 1024;
const DEEPEST = 32;
/** `create` always makes a room, so one address gets this share of its requests for it. */
const CREATE_SHARE = 0.1;

export interface MatchmakingHost {
  readonly settings: ServerSettings;
  /** Why this process takes no new players, if it does not. */
  whyUnready(): string | undefined;
  onAnswered(status: number): void;
}

/** The shape of error that the Colyseus SDK reads. */
export function refuse(response: Response, code: number, error: string): void {
  response.status(code).json({ code, error });
}

function crossOrigin(settings: ServerSettings): RequestHandler {
  return (request, response, next) => {
    if (!vet(request, settings)) return refuse(response, 403, 'this page may not join (ALLOWED_ORIGINS)');
    const { origin = '*' } = request.headers;
    // The SDK always asks with credentials, and a browser then refuses a wildcard.
    response.set({ ...matchMaker.controller.DEFAULT_CORS_HEADERS, 'Access-Control-Allow-Origin': origin });
    response.vary('Origin');
    if (request.method === 'OPTIONS') response.sendStatus(204);
    else next();
  };
}

function limited({ MATCHMAKING_PER_MINUTE, TRUST_PROXY }: ServerSettings, share: number): RequestHandler {
  return rateLimit({
    windowMs: 60_000,
    limit: Math.ceil(MATCHMAKING_PER_MINUTE * share),
    keyGenerator: (request) => ipKeyGenerator(addressOf(request, TRUST_PROXY)),
    handler: (_, response) => refuse(response, 429, 'too many matchmaking requests (MATCHMAKING_PER_MINUTE)'),
    validate: false,
  });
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

async function matchmake(host: MatchmakingHost, request: Request, response: Response): Promise<void> {
  const { method, room } = request.params as Record<string, string>;
  const options: object = request.body ?? {};
  const malformed = whyMalformed(options);
  if (malformed) return refuse(response, 400, malformed);
  // A player who has dropped may come back to a room here for as long as it runs.
  const resumes = method === 'reconnect' && matchMaker.getLocalRoomById(room) !== undefined;
  const unready = resumes ? undefined : host.whyUnready();
  if (unready) return refuse(response, 503, unready);

  const headers = new Headers(Object.entries(request.headers).map(([name, value]) => [name, String(value)]));
  const req = new globalThis.Request(`http://localhost/matchmake${request.url}`, {
    method: 'POST',
    headers,
  });
  const context = createAuthContext({ headers, req });
  try {
    response.json(await matchMaker.controller.invokeMethod(method, room, options, context));
  } catch (thrown) {
    const { code, message } = thrown as { code: number; message: string };
    const status = Number.isInteger(code) && code >= 400 && code < 600 ? code : ErrorCode.APPLICATION_ERROR;
    const unexpected = status === ErrorCode.MATCHMAKE_UNHANDLED || status === ErrorCode.APPLICATION_ERROR;
    const reason = without(secretsOf(context.token, options), message);
    logger[unexpected ? 'warn' : 'debug']({ method, room, status, reason }, 'a matchmaking request failed');
    refuse(response, status, message);
  }
}

/** Stands in for Colyseus's own route, which has no limit on rate or size. */
export function matchmaking(host: MatchmakingHost): Router {
  const router = express.Router();
  const limitCreating = limited(host.settings, CREATE_SHARE);
  router.use((request, response, next) => {
    if (request.method === 'POST') response.once('finish', () => host.onAnswered(response.statusCode));
    next();
  });
  router.use(crossOrigin(host.settings), limited(host.settings, 1));
  router.post(
    '/:method/:room',
    (request, response, next) => (request.params.method === 'create' ? limitCreating(request, response, next) : next()),
    express.json({ limit: BODY_BYTES, inflate: false, type: () => true }),
    (request, response) => matchmake(host, request, response),
  );
  return router;
}
