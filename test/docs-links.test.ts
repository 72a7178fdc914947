import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from './support/typecheck.ts';

const inFolder = (folder: string) => readdirSync(join(ROOT, folder)).map((name) => join(ROOT, folder, name));
const docs = inFolder('docs').filter((path) => path.endsWith('.md'));
const readmes = [ROOT, ...inFolder('examples')].map((folder) => join(folder, 'README.md'));

const proseOf = (page: string) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '');

const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksOf = (page: string) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)/g)].map(([text, path, anchor]) => ({
    text: `${relative(ROOT, page)}: ${text}`,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

it('each link in the docs leads to a file, and to a heading that it has', () => {
  const links = [...readmes, ...docs].flatMap(linksOf);
  const broken = links.filter(
    ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(links.length).toBeGreaterThan(docs.length);
  expect(broken.map(({ text }) => text)).toEqual([]);
});

it('the README leads to every page', () => {
  const listed = linksOf(readmes[0]).map(({ target }) => target);
  expect(docs.filter((page) => !listed.includes(page))).toEqual([]);
});
