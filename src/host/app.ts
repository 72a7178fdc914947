import { STATUS_CODES } from 'node:http';
import express, { type Application, type ErrorRequestHandler } from 'express';
import { faultLogger } from '../colyseus/logger.ts';
import { inspector } from '../inspector/index.ts';
import { crossOriginRoutes } from './cross-origin.ts';
import { type MatchmakingHost, matchmaking } from './matchmaking/route.ts';
import { publicFolder } from './public-folder.ts';
import { refuse } from './refuse.ts';
import type { ServerSettings } from './settings.ts';

export interface AppOptions {
  /** A folder whose files are served at `/`. */
  publicDir?: string | URL;
  /** Replaces the policy that those files are served under. False sends none. */
  contentSecurityPolicy?: string | false;
  /** Adds the game's own routes, such as a sign-in. ALLOWED_ORIGINS says which pages may read them. */
  express?(app: Application): unknown;
}

function strictPolicy({ PUBLIC_ADDRESS }: ServerSettings): string {
  // With public addresses, a room's socket and its reconnections may go to another host than the page's.
  const others = PUBLIC_ADDRESS ? ' ws: wss: http: https:' : '';
  return [
    "default-src 'self'",
    // Physics engines and decoders are WebAssembly. This lets a page compile that, and no JavaScript.
    "script-src 'self' 'wasm-unsafe-eval'",
    `connect-src 'self'${others}`,
    "img-src 'self' data: blob:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'self'",
  ].join('; ');
}

/** A parser's message quotes the body, and a stack is for the log, so a client gets neither. */
const answerError: ErrorRequestHandler = (error, request, response, _next) => {
  const status = error?.status >= 400 && error.status < 500 ? error.status : 500;
  if (status === 500) faultLogger.error({ err: error, method: request.method, path: request.path }, 'a request failed');
  if (response.headersSent) response.destroy();
  else if (error?.type === 'entity.too.large') refuse(response, status, `the body is over ${error.limit} bytes`);
  else if (error?.type === 'entity.parse.failed') refuse(response, status, 'the body is not a JSON object');
  else refuse(response, status, STATUS_CODES[status] ?? 'Refused');
};

/** Everything that the public port answers over HTTP. */
export async function publicApp(host: MatchmakingHost, options: AppOptions): Promise<Application> {
  const { settings } = host;
  const { publicDir, contentSecurityPolicy = strictPolicy(settings) } = options;
  const app = express().disable('x-powered-by').set('trust proxy', settings.TRUST_PROXY);
  app.use((_, response, next) => {
    response.set('X-Content-Type-Options', 'nosniff');
    next();
  });
  app.get('/healthz', (_, response) => response.type('text').send('ok'));
  app.get('/readyz', (_, response) => {
    const unready = host.whyUnready();
    response.status(unready ? 503 : 200).type('text');
    response.send(unready ?? 'ready');
  });
  app.use('/matchmake', matchmaking(host));
  if (settings.INSPECTOR_TOKEN) app.use('/inspector', inspector({ token: settings.INSPECTOR_TOKEN }));
  if (options.express) await options.express(app.use(crossOriginRoutes(settings)));
  if (publicDir !== undefined)
    app.use(
      express.static(publicFolder(publicDir, settings), {
        setHeaders: (response) => {
          if (contentSecurityPolicy) response.setHeader('Content-Security-Policy', contentSecurityPolicy);
        },
      }),
    );
  return app.use((_, response) => refuse(response, 404, 'Not Found')).use(answerError);
}
