import type { Client } from '@colyseus/sdk';

/** Where a server is, and what goes with each request to it. */
export interface Endpoint {
  readonly isSecure: boolean;
  /** The host, and any port and path. */
  readonly address: string;
  readonly query: string;
  readonly request: RequestInit & { readonly headers?: Record<string, string> };
  /** Read for each request, as a game may renew it. */
  token(): string | undefined;
  fetch(url: string, request: RequestInit): Promise<Response>;
  rewrite?(url: URL): string;
}

/** What the SDK keeps to itself of the options that a `Client` was made with. */
interface ClientOptions {
  readonly urlBuilder?: Endpoint['rewrite'];
  readonly http: { readonly fetchFn: Endpoint['fetch'] };
}

function endpointAt(server: string, token: string | undefined): Endpoint {
  if (!/^\s*((ws|http)s?:\/)?\//i.test(server))
    throw new TypeError(`The server's address must start with ws:// or wss://, unlike "${server}"`);
  const { protocol, host, pathname, search } = new URL(server, globalThis.location?.href ?? 'ws://127.0.0.1:2567');
  return {
    isSecure: /^(ws|http)s:/.test(protocol),
    address: host + pathname.replace(/\/$/, ''),
    query: search,
    request: {},
    token: () => token,
    fetch: (url, request) => fetch(url, request),
  };
}

/** Only an SDK client's settings are used, so that a page that has none need not carry the SDK. */
export function endpointOf(server: string | Client, token: string | undefined): Endpoint {
  if (typeof server === 'string') return endpointAt(server, token);
  const { secure, hostname, port, pathname, searchParams } = server.settings;
  const { urlBuilder, http } = server as unknown as ClientOptions;
  return {
    isSecure: secure,
    address: `${hostname}${port === 80 || port === 443 ? '' : `:${port}`}${pathname}`,
    query: searchParams ?? '',
    request: server.http.options as Endpoint['request'],
    token: () => token ?? server.http.authToken,
    fetch: (url, request) => http.fetchFn(url, request),
    rewrite: urlBuilder,
  };
}

/** Parameters that are undefined or empty are left out. */
export function urlAt(
  { isSecure, address, query, rewrite }: Endpoint,
  scheme: 'http' | 'ws',
  path: string,
  parameters: Record<string, string | undefined> = {},
): string {
  const url = new URL(`${scheme}${isSecure ? 's' : ''}://${address}/${path}`);
  url.search = query;
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.append(name, value);
  return rewrite?.(url) ?? url.href;
}
