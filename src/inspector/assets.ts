import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { Router } from 'express';
import { ICON, MARKUP } from './markup.ts';
import { STYLE } from './style.ts';

const PAGE = new URL('page/', import.meta.url);

/** The package has the page compiled. A checkout has only its source, and esbuild among its tools. */
async function loadScript(name: string): Promise<string> {
  if (!import.meta.url.endsWith('.ts')) return readFile(new URL(`${name}.js`, PAGE), 'utf8');
  const { build } = await import('esbuild');
  const entryPoints = [fileURLToPath(new URL(`${name}.ts`, PAGE))];
  return (await build({ entryPoints, bundle: true, format: 'esm', write: false })).outputFiles[0].text;
}

/** The page is the same for every game and holds no data, so it needs no token. */
export function pageRoutes(): Router {
  const router = Router();
  router.get('/', ({ originalUrl }, response) => {
    const [path] = originalUrl.split('?');
    // The page's own links are relative. So is this one, which keeps it right behind a proxy.
    if (path.endsWith('/')) response.type('html').send(MARKUP);
    else response.redirect(`.${path.slice(path.lastIndexOf('/'))}/`);
  });
  router.get('/page/style.css', (_, response) => response.type('css').send(STYLE));
  router.get('/page/icon.svg', (_, response) => response.type('svg').send(ICON));
  for (const name of readdirSync(PAGE).flatMap((file) => /^([\w-]+)\.[jt]s$/.exec(file)?.[1] ?? [])) {
    let script: Promise<string> | undefined;
    router.get(`/page/${name}.js`, async (_, response) =>
      response.type('js').send(await (script ??= loadScript(name))),
    );
  }
  return router;
}
