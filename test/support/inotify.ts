import { readdirSync, readFileSync, statSync } from 'node:fs';

/** A process or a descriptor may go while it is being read. */
function unlessGone<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

const linesOf = (file: string): string[] => unlessGone(() => readFileSync(file, 'utf8').split('\n'));

function familyOf(pid: string): string[] {
  const isChild = (each: string) => /^\d+$/.test(each) && linesOf(`/proc/${each}/status`).includes(`PPid:\t${pid}`);
  return [pid, ...readdirSync('/proc').filter(isChild).flatMap(familyOf)];
}

/** Whether Linux would tell this process, or one under it, of a change to the file. */
export function isWatchedBy(pid: number, file: string): boolean {
  const inode = ` ino:${statSync(file, { bigint: true }).ino.toString(16)} `;
  return familyOf(String(pid))
    .flatMap((each) => unlessGone(() => readdirSync(`/proc/${each}/fdinfo`).map((fd) => `/proc/${each}/fdinfo/${fd}`)))
    .flatMap(linesOf)
    .some((line) => line.startsWith('inotify') && line.includes(inode));
}
