import { Router } from 'express';
import { apiRoutes } from './api.ts';
import { pageRoutes } from './assets.ts';
import { SIGNATURE } from './reports.ts';
import { checkedDigestOf, demandToken } from './token.ts';

export interface InspectorOptions {
  /** Whoever has it can read every room's hidden state. At least 16 characters. */
  readonly token: string;
}

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  'Content-Security-Policy': POLICY.join('; '),
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'Cache-Control': 'no-store',
  [SIGNATURE]: '1',
};

/** The inspector's page and its data, to mount at any path. The link to open is `<path>/#token=<token>`. */
export function inspector({ token }: InspectorOptions): Router {
  const digest = checkedDigestOf(token);
  return Router()
    .use((_, response, next) => {
      // Colyseus opens every response to other origins.
      response.removeHeader('Access-Control-Allow-Origin');
      response.set(HEADERS);
      next();
    })
    .use('/api', demandToken(digest), apiRoutes(digest.toString('hex')))
    .use(pageRoutes());
}
