import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import express from 'express';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { launchBrowser, openPage } from '../support/browser.ts';
import { freePort, run, start, startServer } from '../support/processes.ts';
import { copyProject, outsideFolder, QUICK_NPM } from '../support/project.ts';
import { ROOT } from '../support/typecheck.ts';

const work = outsideFolder();
const repository = join(work, 'repository');
const tool = (path: string) => [process.execPath, join(ROOT, 'node_modules', path)];
const TSC = tool('typescript/bin/tsc');
const TSX = [process.execPath, '--import', 'tsx'];
const STRICT = '--noEmit --strict --exactOptionalPropertyTypes --noUncheckedIndexedAccess --allowImportingTsExtensions';
const PRINTED = 'found 10, balance 10';

const npm = (cwd: string, ...args: string[]) => run(cwd, ['npm', ...args], QUICK_NPM);
const sources = { tarball: '', 'git URL': `git+file://${repository}` };

beforeAll(async () => {
  await copyProject(repository);
  const git = (...args) => run(repository, ['git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', ...args]);
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '-m', 'Everything');
  symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  await npm(repository, 'pack', '--pack-destination', work);
  sources.tarball = join(
    work,
    readdirSync(work).find((name) => name.endsWith('.tgz')),
  );
});

afterAll(() => rmSync(work, { recursive: true, force: true }));

function writeQuickStart(folder: string, port: number): void {
  const readme = readFileSync(join(ROOT, 'README.md'), 'utf8');
  for (const name of ['shapes.ts', 'server.ts', 'client.ts']) {
    const code = readme.split('```ts\n').find((block) => block.startsWith(`// ${name}\n`));
    if (!code) throw new Error(`README.md has no block headed // ${name}`);
    writeFileSync(join(folder, name), code.split('```')[0].replace(':2567', `:${port}`));
  }
}

async function browser() {
  const launched = await launchBrowser();
  onTestFinished(() => launched.close());
  return launched;
}

describe.each(Object.keys(sources))('installed from a %s into an empty folder', (source) => {
  const folder = join(work, source.replace(' ', '-'));
  const installed = join(folder, 'node_modules/shapewire');
  let port: number;

  beforeAll(async () => {
    mkdirSync(folder);
    await npm(folder, 'init', '-y');
    await npm(folder, 'pkg', 'set', 'type=module');
    await npm(folder, 'install', sources[source], 'tsx');
    port = await freePort();
    writeQuickStart(folder, port);
  });

  it.each(['--module nodenext', '--module preserve --moduleResolution bundler'])(
    'the quick start type-checks, and a wrong argument does not, with %s',
    async (modules) => {
      const client = readFileSync(join(folder, 'client.ts'), 'utf8');
      writeFileSync(join(folder, 'wrong.ts'), `${client}// @ts-expect-error\nroom.call(Dig, { depth: 'deep' });\n`);
      writeFileSync(join(folder, 'testing.ts'), `export * from 'shapewire/testing';`);
      const flags = `${STRICT} ${modules} --target es2022 --pretty false server.ts client.ts wrong.ts testing.ts`;
      await run(folder, [...TSC, '--skipLibCheck', ...flags.split(' ')]);
      // Colyseus's own declarations do not pass without skipLibCheck. Ours must.
      const printed = await run(folder, [...TSC, ...flags.split(' ')]).catch((error) => error.message);
      expect(printed.match(/^node_modules\/shapewire\/.*/gm)).toBeNull();
    },
  );

  it('a type error names an entity and its game, and does not spell out the catalog', async () => {
    const client = readFileSync(join(folder, 'client.ts'), 'utf8');
    writeFileSync(join(folder, 'typo.ts'), `${client}room.player.sesionId;\n`);
    const flags = `${STRICT} --module nodenext --target es2022 --skipLibCheck --pretty false typo.ts`;
    await expect(run(folder, [...TSC, ...flags.split(' ')])).rejects.toThrow(`type 'OwnEntity<Game, "Player">'`);
  });

  it('the quick start runs', async () => {
    const server = await startServer(folder, [...TSX, 'server.ts'], { PORT: port });
    expect(await run(folder, [...TSX, 'client.ts'])).toBe(`${PRINTED}\n`);
    expect(await server.stop('SIGTERM')).toBe(0);
  });

  it('a Vite build of its client runs in Chromium, where eval is forbidden', async () => {
    const html = '<link rel="icon" href="data:,"><script type="module" src="./client.ts"></script>';
    writeFileSync(join(folder, 'index.html'), html);
    const vite = start(folder, [...tool('vite/bin/vite.js'), 'build']);
    expect(await vite.exited, vite.output()).toBe(0);
    expect(vite.output()).not.toMatch(/externalized|warning/i);
    writeFileSync(join(folder, 'dist/eval.js'), `try { eval('1') } catch (error) { document.title = error.name }`);

    await startServer(folder, [...TSX, 'server.ts'], { PORT: port });
    const policy = `default-src 'self'; img-src data:; connect-src http://localhost:${port} ws://localhost:${port}`;
    const setHeaders = (response) => response.set('Content-Security-Policy', policy);
    const site = express()
      .use(express.static(join(folder, 'dist'), { setHeaders }))
      .listen(0, '127.0.0.1');
    onTestFinished(() => site.close().closeAllConnections());
    await once(site, 'listening');

    const { page, errors } = await openPage(await browser(), 'about:blank');
    const printed = page.waitForEvent('console', (message) => message.text() === PRINTED);
    await page.goto(`http://127.0.0.1:${site.address().port}`);
    await printed;
    expect(errors).toEqual([]);
    await page.addScriptTag({ url: '/eval.js' }).catch(() => {});
    await expect.poll(() => page.title()).toBe('EvalError');
  });

  it('there is one copy of the Colyseus core and of zod, and no `colyseus` or React', () => {
    const paths = Object.keys(JSON.parse(readFileSync(join(folder, 'package-lock.json'), 'utf8')).packages);
    const copies = (name) => paths.filter((path) => path.endsWith(`node_modules/${name}`)).length;
    expect(['@colyseus/core', 'zod', 'ioredis', 'colyseus', 'react'].map(copies)).toEqual([1, 1, 1, 0, 0]);
  });

  it('each source map leads to a file in the package', () => {
    const maps = readdirSync(join(installed, 'dist'), { recursive: true }).filter((name) => name.endsWith('.map'));
    expect(maps).toEqual(expect.arrayContaining(['src/server.js.map', 'client-sdk/index.d.ts.map']));
    for (const map of maps.map((name) => join(installed, 'dist', name)))
      expect(existsSync(join(dirname(map), JSON.parse(readFileSync(map, 'utf8')).sources[0])), map).toBe(true);
  });

  it("the inspector's page is served", async () => {
    const { url } = await startServer(folder, [...TSX, 'server.ts'], { PORT: 0, INSPECTOR_TOKEN: '0123456789abcdef' });
    for (const path of ['/inspector/', '/inspector/page/main.js']) expect((await fetch(url + path)).status).toBe(200);
  });
});

describe("the React page's example, with the oldest React that is allowed", () => {
  const folder = join(work, 'react');

  it('type-checks and renders', async () => {
    mkdirSync(folder);
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
    const react = ['react@18.2.0', 'react-dom@18.2.0', '@types/react@18', '@types/react-dom@18', '@types/node@20'];
    await npm(folder, 'install', sources.tarball, 'tsx', ...react);
    const blocks = readFileSync(join(ROOT, 'docs/react.md'), 'utf8').matchAll(/```tsx?\n(?:\/\/ (\S+)\n)?(.*?)```/gs);
    for (const [, name = 'main.ts', code] of blocks) writeFileSync(join(folder, name), code);
    const compilerOptions = { module: 'nodenext', jsx: 'react-jsx', types: ['node'], skipLibCheck: true };
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
    await run(folder, [...TSC, ...STRICT.split(' ')]);
    await run(folder, [...TSX, 'main.ts']);
  });
});

describe('the project that an installed shapewire creates', () => {
  const folder = join(work, 'moved');

  beforeAll(async () => {
    const maker = join(work, 'maker');
    mkdirSync(maker);
    await npm(maker, 'install', '--prefix', '.', sources.tarball);
    await npm(maker, 'exec', '--no', '--', 'shapewire', 'create', 'My Game', '--no-install');
    renameSync(join(maker, 'My Game'), folder);
    rmSync(maker, { recursive: true });
    await npm(folder, 'install');
  });

  it('is named for its folder, and keeps what is saved or secret out of git', async () => {
    expect(JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).name).toBe('my-game');
    await run(folder, ['git', 'init']);
    const ignored = ['node_modules/tsx', 'dist/index.html', 'data/shapewire.db', '.env'];
    const printed = await run(folder, ['git', 'check-ignore', ...ignored, 'vendor/shapewire.tgz']);
    expect(printed.trim().split('\n')).toEqual(ignored);
  });

  it('type-checks, and passes its own test', async () => {
    await npm(folder, 'run', 'check');
    expect(await npm(folder, 'test')).toMatch(/pass 1\b/);
  });

  it('has its TypeScript catalog checked by npx shapewire check', async () => {
    const check = (...args: string[]) => npm(folder, 'exec', '--no', '--', 'shapewire', 'check', ...args);
    expect(await check('--update')).toContain('Wrote shapewire.catalog.json');
    expect(await check()).toContain('The catalog is the same');
    const shapes = readFileSync(join(folder, 'shapes.ts'), 'utf8');
    writeFileSync(join(folder, 'next.ts'), shapes.replaceAll('serverAuthoritative', 'both'));
    onTestFinished(() => rmSync(join(folder, 'next.ts')));
    await expect(check('next.ts')).rejects.toThrow(/Old clients would be locked out:\n.*and both on the server/);
  });

  it("plays in Chromium under the server's own policy", async () => {
    await npm(folder, 'run', 'build');
    const { url } = await startServer(folder, [...TSX, 'server.ts'], { PORT: 0 });
    const { page, errors } = await openPage(await browser(), url);
    for (const status of ['2 coins', '1 coins', '0 coins', '0 coins. You cannot pay for that.']) {
      await page.getByRole('button', { name: 'gold' }).click();
      await page.getByText(status, { exact: true }).waitFor();
    }
    await page.locator('canvas').click({ position: { x: 100, y: 100 } });
    const pixel = () => [...document.querySelector('canvas').getContext('2d').getImageData(100, 100, 1, 1).data];
    await expect.poll(() => page.evaluate(pixel), { timeout: 20_000 }).toEqual([255, 215, 0, 255]);
    expect(errors).toEqual([]);
  });

  it('says when the server has stopped or crashed, and comes back with it', async () => {
    await npm(folder, 'run', 'build');
    const env = { PORT: await freePort() };
    let server = await startServer(folder, [...TSX, 'server.ts'], env);
    const { page } = await openPage(await browser(), server.url);
    page.setDefaultTimeout(60_000);
    const notices = { SIGINT: 'The server has stopped. Waiting', SIGKILL: 'The connection is lost. Reconnecting' };
    for (const [signal, notice] of Object.entries(notices)) {
      await page.getByRole('button', { name: 'gold' }).click();
      await page.getByText('2 coins').waitFor();
      await server.stop(signal);
      await page.getByText(notice).waitFor();
      server = await startServer(folder, [...TSX, 'server.ts'], env);
      await page.getByText('3 coins').waitFor();
      expect(await page.getByRole('alert').isVisible()).toBe(false);
    }
  });
});
