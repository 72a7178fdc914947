import { useEffect, useState } from 'react';

/** How this tab asked for its table. It is kept in the history, so that a reload asks alike and resumes the session. */
export interface Request {
  readonly room: string;
  readonly method: 'create' | 'joinById';
  readonly options: { readonly name: string; readonly isPrivate?: boolean; readonly watch?: boolean };
}

interface Route {
  readonly request: Request | null;
  /** The id in a table's link. */
  readonly invitedTo: string;
}

const read = (): Route => ({ request: history.state, invitedTo: location.hash.slice(1) });

export function useRoute(): Route {
  const [route, setRoute] = useState(read);
  useEffect(() => {
    const update = (): void => setRoute(read());
    addEventListener('popstate', update);
    return () => removeEventListener('popstate', update);
  }, []);
  return route;
}

/** With null, to the lobby. */
export function go(request: Request | null): void {
  history.pushState(request, '', location.pathname);
  dispatchEvent(new PopStateEvent('popstate'));
}

/** Makes the page's address a link to this table. */
export const showInAddress = (roomId: string): void => history.replaceState(history.state, '', `#${roomId}`);
