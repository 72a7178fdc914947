// Three ways to keep the units of a workload: Shapewire's, the baseline, and none.
import { open, readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { shapewireRoom } from '../shapewire-subject.ts';
import { type Subject, TICK_RATE, type Workload } from '../workloads.mjs';

export interface Keeper {
  readonly subject: Subject;
  /** Those that have landed. */
  readonly commits: { readonly count: number; readonly bytes: number };
  readonly loadMilliseconds: number;
  /** It is part of the tick. */
  afterTick(): void;
  /** Set while a commit is under way. */
  landing(): Promise<void> | undefined;
  save(): Promise<void>;
  close(): Promise<void>;
  /** Each unit's fields, as text. */
  contents(): string[];
}

/** As safe against a crash as a file can be. */
export async function writeWhole(path: string, text: string): Promise<void> {
  const file = await open(`${path}.new`, 'w');
  await file.writeFile(text);
  await file.sync();
  await file.close();
  await rename(`${path}.new`, path);
}

/** DATABASE_URL, if it is set, takes the place of a file in the folder. */
export const databaseIn = (folder: string): string => process.env.DATABASE_URL || `sqlite:${join(folder, 'bench.db')}`;

/** Loads what the folder has. */
export async function openKeeper(kind: string, workload: Workload, folder: string): Promise<Keeper> {
  const { subject, server, Unit } = shapewireRoom(workload, kind === 'shapewire');
  const { world } = server;
  const all = () =>
    Array.from(world.query(Unit), ({ position: { x, y, z }, yaw, hp, name }) => ({
      position: { x, y, z },
      yaw,
      hp,
      name,
    }));
  const shared = { subject, contents: () => all().map((unit) => JSON.stringify(unit)), afterTick(): void {} };
  if (kind === 'shapewire') return { ...shared, ...(await server.open(databaseIn(folder), folder)) };

  const commits = { count: 0, bytes: 0 };
  const path = join(folder, 'bench.json');
  let writing: Promise<void> | undefined;
  const save = (): Promise<void> => {
    const text = JSON.stringify(all());
    writing = writeWhole(path, text).then(() => {
      writing = undefined;
      commits.count++;
      commits.bytes += text.length;
    });
    return writing;
  };
  if (kind === 'nothing')
    return {
      ...shared,
      commits,
      loadMilliseconds: 0,
      landing: () => undefined,
      save: async () => {},
      close: async () => {},
    };
  const start = performance.now();
  for (const values of JSON.parse(await readFile(path, 'utf8').catch(() => '[]'))) world.create(Unit, values);
  return {
    ...shared,
    commits,
    loadMilliseconds: performance.now() - start,
    landing: () => writing,
    save,
    close: save,
    afterTick: () => void (world.tick % TICK_RATE === 0 && save()),
  };
}
