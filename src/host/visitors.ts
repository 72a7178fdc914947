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

/** Whether a request comes from the server's own pages, from one that ALLOWED_ORIGINS lists, or from no page. */
export function isTrusted(
  { headers: { origin, host } }: IncomingMessage,
  { ALLOWED_ORIGINS }: ServerSettings,
): boolean {
  if (origin === undefined || ALLOWED_ORIGINS?.includes(origin)) return true;
  return URL.canParse(origin) && new URL(origin).host === host;
}

/** Makes a request's headers fit for `onAuth` to believe. False if it comes from a page that may not join. */
export function vet(request: IncomingMessage, settings: ServerSettings): boolean {
  const { headers } = request;
  // Colyseus takes `context.ip` from this header, whoever set it.
  headers['x-real-ip'] = addressOf(request, settings.TRUST_PROXY);
  if (isTrusted(request, settings)) return true;
  // A browser adds these by itself, so any site that a player visits could act as that player.
  delete headers.cookie;
  if (/^(basic|digest|negotiate|ntlm) /i.test(headers.authorization ?? '')) delete headers.authorization;
  return settings.ALLOWED_ORIGINS === undefined;
}
