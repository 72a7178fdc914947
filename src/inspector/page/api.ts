const TOKEN_KEY = 'shapewire:inspector';

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const hasToken = (): boolean => sessionStorage.getItem(TOKEN_KEY) !== null;
export const keepToken = (token: string): void => sessionStorage.setItem(TOKEN_KEY, token.trim());
export const forgetToken = (): void => sessionStorage.removeItem(TOKEN_KEY);

/** Moves a link's token into this tab's storage, so that the address can be shown or shared. */
export function takeTokenFromLink(): void {
  // A plus sign in a fragment is no space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  if (!token) return;
  keepToken(token);
  history.replaceState(null, '', location.pathname);
}

export async function get<Report>(path: string, query: Record<string, unknown> = {}): Promise<Report> {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  // A header cannot hold other characters, and no token has any.
  const token = sessionStorage.getItem(TOKEN_KEY)?.replace(/[^!-~]/g, ' ');
  const response = await fetch(`api/${path}?${search}`, { headers: { Authorization: `Bearer ${token}` } });
  if (response.ok) return response.json();
  throw new ApiError(response.status, `The server answered ${response.status}`);
}
