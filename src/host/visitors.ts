import type { IncomingMessage } from 'node:http';
import type { ServerSettings } from './settings.ts';

/** Each proxy appends the address that it heard from, so only the last entries can be believed. */
export function addressOf(request: IncomingMessage, proxies: number): string {
  const forwarded = String(request.headers['x-forwarded-for'] ?? '').split(',');
  const hops = [...forwarded.map((hop) => hop.trim()).filter(Boolean), request.socket.remoteAddress ?? ''];
  const hop = hops[Math.max(0, hops.length - 1 - proxies)];
  // Some proxies add the client's port, and a dual-stack socket maps IPv4 into IPv6.
  return hop.replace(/^\[(.*)\](:\d+)?$/, '$1').replace(/^(?:::ffff:)?(\d+\.\d+\.\d+\.\d+)(:\d+)?$/, '$1');
}

/** Makes a request's headers fit for `onAuth` to believe. False if it comes from a page that may not join. */
export function vet(request: IncomingMessage, { TRUST_PROXY, ALLOWED_ORIGINS }: ServerSettings): boolean {
  const { headers } = request;
  // Colyseus takes `context.ip` from this header, whoever set it.
  headers['x-real-ip'] = addressOf(request, TRUST_PROXY);
  const { origin } = headers;
  if (origin === undefined || ALLOWED_ORIGINS?.includes(origin)) return true;
  if (URL.canParse(origin) && new URL(origin).host === headers.host) return true;
  // Otherwise any site that a player visits could join as that player.
  delete headers.cookie;
  return ALLOWED_ORIGINS === undefined;
}
