import { extname } from 'node:path';
import { type Response, Router } from 'express';

let loading: Promise<Readonly<Record<string, string>>> | undefined;

/** The files are loaded at the first request, so a server that nobody inspects never holds them. */
async function send(response: Response, name: string): Promise<void> {
  loading ??= import('./page-files.ts').then(({ pageFiles }) => pageFiles());
  response.type(extname(name)).send((await loading)[name]);
}

/** The page is the same for every game and holds no data, so it needs no token. */
export function pageRoutes(): Router {
  const router = Router();
  router.get('/', async ({ originalUrl }, response) => {
    const [path] = originalUrl.split('?');
    // The page's own links are relative. So is this one, which keeps it right behind a proxy.
    if (path.endsWith('/')) await send(response, 'index.html');
    else response.redirect(`.${path.slice(path.lastIndexOf('/'))}/`);
  });
  for (const name of ['main.js', 'style.css', 'icon.svg'])
    router.get(`/page/${name}`, (_, response) => send(response, name));
  return router;
}
