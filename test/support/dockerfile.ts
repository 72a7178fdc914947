import { cpSync, mkdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { run } from './processes.ts';
import { QUICK_NPM } from './project.ts';

export interface Stage {
  readonly image: string;
  /** The folder that stands for the image's `/`. */
  readonly root: string;
  readonly env: Record<string, string>;
  /** By path, as `chown` was asked to set them. This machine does not have the image's users. */
  readonly owners: Record<string, string>;
  cwd: string;
  volume?: string;
  user?: string;
  exposed?: string[];
  healthcheck?: string[];
  command?: string[];
}

/** Whether .dockerignore lets a path into the build. Of its patterns, this knows `*` and a leading `**`. */
function sentFrom(context: string): (path: string) => boolean {
  const lines = readFileSync(join(context, '.dockerignore'), 'utf8').trim().split('\n');
  const patterns = lines.map((line) =>
    line.replaceAll('.', '\\.').replace(/\*\*\/|\*/g, (stars) => (stars === '*' ? '[^/]*' : '(.*/)?')),
  );
  const ignored = new RegExp(`^(${patterns.join('|')})$`);
  return (path) => !ignored.test(relative(context, path));
}

/** Carries out a Dockerfile's instructions in folders under `into`, with this machine's Node, and returns the last stage. */
export async function followDockerfile(context: string, into: string): Promise<Stage> {
  const text = readFileSync(join(context, 'Dockerfile'), 'utf8')
    .replace(/^#.*\n/gm, '')
    .replaceAll('\\\n', '');
  const stages = new Map<string, Stage>();
  let stage: Stage;
  for (const [, instruction, rest] of text.matchAll(/^(\S+) +(.*)$/gm)) {
    const words = rest.split(/ +/);
    if (instruction === 'FROM') {
      const name = words[2] ?? 'last';
      const root = join(into, name);
      stage = { image: words[0], root, cwd: root, env: {}, owners: {} };
      stages.set(name, stage);
    } else if (instruction === 'WORKDIR') {
      stage.cwd = join(stage.root, rest);
      mkdirSync(stage.cwd, { recursive: true });
    } else if (instruction === 'COPY') {
      const from = words[0].startsWith('--from=') ? stages.get(words.shift().slice(7)).root : context;
      const filter = from === context ? sentFrom(context) : undefined;
      const target = join(stage.cwd, words.pop());
      for (const source of words.map((word) => join(from, word))) {
        const to = rest.endsWith('/') && statSync(source).isFile() ? join(target, basename(source)) : target;
        cpSync(source, to, { recursive: true, verbatimSymlinks: true, filter });
      }
    } else if (instruction === 'RUN') {
      for (const command of rest.split(' && ')) {
        const [program, owner, path] = command.split(' ');
        if (program === 'chown') stage.owners[realpathSync(join(stage.cwd, path))] = owner;
        else await run(stage.cwd, ['sh', '-c', command], { ...QUICK_NPM, ...stage.env });
      }
    } else if (instruction === 'VOLUME') stage.volume = rest;
    else if (instruction === 'ENV') Object.assign(stage.env, Object.fromEntries(words.map((word) => word.split('='))));
    else if (instruction === 'USER') stage.user = rest;
    else if (instruction === 'EXPOSE') stage.exposed = words;
    else if (instruction === 'HEALTHCHECK') stage.healthcheck = JSON.parse(rest.split(' CMD ')[1]);
    else if (instruction === 'CMD') stage.command = JSON.parse(rest);
    else throw new Error(`This test does not know the instruction ${instruction}`);
  }
  return stage;
}
