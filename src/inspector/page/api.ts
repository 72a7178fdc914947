import { SIGNATURE } from '../reports.ts';
import { keptToken } from './token.ts';

/** Longer than the server spends on any answer. A connection that hangs is then given up for a new one. */
const PATIENCE_MS = 30_000;

/** Why there is no answer, in words for the reader. */
export class Problem extends Error {
  readonly kind: 'token' | 'closed' | 'other';

  constructor(kind: Problem['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

export function addressOf(path: string, query: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return `api/${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

async function problemIn(response: Response): Promise<Problem> {
  const { status } = response;
  if (!response.headers.has(SIGNATURE)) {
    const isOff = response.ok || status === 404;
    return new Problem('other', isOff ? 'The server answers, but has no inspector' : `The server answers ${status}`);
  }
  const { error = `The server answers ${status}` } = await response.json().catch(() => ({}));
  return new Problem(status === 401 ? 'token' : status === 404 ? 'closed' : 'other', error);
}

/** Rejects only with a `Problem`. */
export async function get<Report>(address: string, stop: AbortSignal): Promise<Report> {
  // A header cannot hold other characters, and no token has any.
  const headers = { Authorization: `Bearer ${keptToken()?.replace(/[^!-~]/g, ' ')}` };
  try {
    const response = await fetch(address, {
      headers,
      // Without this, a browser holds a request back behind a like one that hangs.
      cache: 'no-store',
      signal: AbortSignal.any([stop, AbortSignal.timeout(PATIENCE_MS)]),
    });
    if (response.ok && response.headers.has(SIGNATURE)) return await response.json();
    throw await problemIn(response);
  } catch (error) {
    throw error instanceof Problem ? error : new Problem('other', 'The server cannot be reached');
  }
}
