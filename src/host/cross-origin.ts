import type { IncomingMessage } from 'node:http';
import { matchMaker } from '@colyseus/core';
import type { RequestHandler } from 'express';
import type { ServerSettings } from './settings.ts';
import { isTrusted, vet } from './visitors.ts';

/** Lets the page that made a request read the answer. The request must have been vetted. */
export const allowCrossOrigin: RequestHandler = (request, response, next) => {
  const { origin = '*', 'access-control-request-headers': headers } = request.headers;
  // The SDK always asks with credentials, and a browser then refuses a wildcard.
  response.set({ ...matchMaker.controller.DEFAULT_CORS_HEADERS, 'Access-Control-Allow-Origin': origin });
  if (headers) response.set('Access-Control-Allow-Headers', headers);
  response.vary('Origin');
  if (request.method === 'OPTIONS') response.sendStatus(204);
  else next();
};

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/;

const hostnameOf = (url: string): string | undefined => (URL.canParse(url) ? new URL(url).hostname : undefined);

/** Where a development server such as Vite's puts a page: on the player's own machine, or on another port of this one. */
function isFromNearby({ headers: { origin = '', host } }: IncomingMessage): boolean {
  const page = hostnameOf(origin);
  return page !== undefined && (LOOPBACK.test(page) || page === hostnameOf(`http://${host}`));
}

/**
 * For the game's own routes. They refuse no page, since another site may post a form to one, as a sign-in provider does.
 * Not every site may read them, since a route may be guarded only by a proxy's sign-in or by a private network.
 */
export function crossOriginRoutes(settings: ServerSettings): RequestHandler {
  return (request, response, next) => {
    const isScripted = request.headers.origin !== undefined && request.headers['sec-fetch-mode'] !== 'navigate';
    const hasNoList = settings.ALLOWED_ORIGINS === undefined;
    const mayRead = isTrusted(request, settings) || (hasNoList && isFromNearby(request));
    response.vary('Origin');
    if (isScripted && (mayRead || hasNoList)) vet(request, settings);
    if (isScripted && mayRead) allowCrossOrigin(request, response, next);
    else next();
  };
}
