// Compiles and runs the ```ts blocks of README.md and docs/. A page's blocks are joined into one module. A block that
// starts with a path comment, such as `// shapes.ts`, goes to that file instead, and runs only if the module imports it.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { steps } from './support/tutorial.ts';
import { ROOT, scratchFolder, typecheck } from './support/typecheck.ts';

const MODULE = 'page.md.ts';
const PATH_COMMENT = /^\s*\/\/ ((?:[\w-]+\/)*[\w.-]+\.tsx?)\s*$/;

/** A page's files. Each line of code keeps the number that it has in the page, so errors need no mapping. */
function filesOf(markdown: string): Map<string, string> {
  const lines = markdown.split(/\r?\n/);
  const files = new Map<string, string[]>();
  let file: string[] | undefined;
  lines.forEach((line, index) => {
    if (/^\s*```(tsx?|typescript)\s*$/.test(line)) {
      const name = lines[index + 1]?.match(PATH_COMMENT)?.[1] ?? MODULE;
      file = files.get(name) ?? [];
      files.set(name, file);
    } else if (/^\s*```/.test(line)) file = undefined;
    else if (file) file[index] = line;
  });
  return new Map([...files].map(([name, code]) => [name, code.join('\n')]));
}

const markdownIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []).filter((n) => n.endsWith('.md'));
const pages = ['README.md', ...markdownIn(join(ROOT, 'docs')).map((name) => `docs/${name}`)]
  .filter((name) => name !== 'docs/tutorial.md')
  .map((name) => ({ name, files: filesOf(readFileSync(join(ROOT, name), 'utf8')) }))
  .filter(({ files }) => files.size > 0);

let scratch: string;
const typeErrors = new Map<string, string[]>();
const folderOf = (page) => join(scratch, page.name.replaceAll(/[/.]/g, '-')) + sep;

function check(unchecked) {
  const paths = unchecked.flatMap((page) => [...page.files.keys()].map((name) => folderOf(page) + name));
  const { errors } = typecheck(scratch, paths);
  for (const page of unchecked) {
    const own = errors.filter(({ file }) => file.startsWith(folderOf(page)));
    typeErrors.set(
      page.name,
      own.map(({ line, text }) => `${page.name}:${line}: ${text}`),
    );
  }
  // After a syntax error tsc checks no types at all, so the other pages have not passed yet.
  const clean = unchecked.filter((page) => typeErrors.get(page.name).length === 0);
  const syntax = errors.filter(({ text }) => /^TS1\d{3}:/.test(text));
  if (syntax.length === 0 || clean.length === 0) return;
  if (clean.length === unchecked.length) throw new Error(`${syntax[0].file}:${syntax[0].line}: ${syntax[0].text}`);
  check(clean);
}

beforeAll(() => {
  delete process.env.DATABASE_URL;
  scratch = scratchFolder('docs');
  for (const page of pages) {
    for (const [name, code] of page.files) {
      mkdirSync(dirname(folderOf(page) + name), { recursive: true });
      writeFileSync(folderOf(page) + name, code);
    }
  }
  check(pages);
}, 120_000);

afterAll(() => rmSync(scratch, { recursive: true }));

describe('the code in', () => {
  it.for(pages.map((page) => [page.name, page]))('%s', async ([, page]) => {
    const errors = typeErrors.get(page.name);
    if (errors.length > 0) throw new Error(errors.join('\n'));
    if (!page.files.has(MODULE)) return;
    // What a page saves goes to its own folder.
    process.chdir(folderOf(page));
    onTestFinished(() => process.chdir(ROOT));
    await import(folderOf(page) + MODULE).catch((cause) => {
      const line = cause?.stack?.split(folderOf(page))[1]?.match(/:(\d+):/)?.[1] ?? '?';
      throw new Error(`${page.name}:${line}: ${cause?.message ?? cause}`, { cause });
    });
  });
});

// test/e2e/tutorial.test.ts runs it.
it('the project compiles after each step of the tutorial', () => {
  const files = steps.flatMap((_, last) => {
    const folder = join(scratch, `step-${last + 1}`);
    cpSync(join(ROOT, 'examples/starter'), folder, { recursive: true });
    for (const step of steps.slice(0, last + 1)) step.edit(folder);
    return readdirSync(folder).flatMap((name) => (name.endsWith('.ts') && name !== 'dev.ts' ? join(folder, name) : []));
  });
  expect(files).toContain(join(scratch, 'step-6/client.ts'));
  expect(typecheck(scratch, files, { noUnusedLocals: true }).errors).toEqual([]);
});
