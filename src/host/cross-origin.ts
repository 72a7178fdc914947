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

/** For the game's own routes. They refuse no page, since another site may post a form to one, as a sign-in provider does. */
export function crossOriginRoutes(settings: ServerSettings): RequestHandler {
  return (request, response, next) => {
    const isScripted = request.headers.origin !== undefined && request.headers['sec-fetch-mode'] !== 'navigate';
    const mayJoin = settings.ALLOWED_ORIGINS === undefined || isTrusted(request, settings);
    response.vary('Origin');
    if (isScripted && mayJoin && vet(request, settings)) allowCrossOrigin(request, response, next);
    else next();
  };
}
