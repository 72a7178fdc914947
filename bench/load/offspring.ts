import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

export interface Usage {
  readonly cpuMs: number;
  readonly rss: number;
}

/** Linux counts CPU time for programs in hundredths of a second. */
const MS_PER_COUNT = 10;

/** From the third on, after a name that may hold anything. */
const fieldsOf = (stat: string): number[] =>
  stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .map(Number);

function childrenOnLinux(parent: number): Usage[] {
  const own = fieldsOf(readFileSync(`/proc/${parent}/stat`, 'utf8'));
  const ended = { cpuMs: (own[13] + own[14]) * MS_PER_COUNT, rss: 0 };
  const running = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
        const fields = fieldsOf(stat);
        if (fields[1] !== parent) return [];
        const rssKb = /^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0;
        const cpuMs = (fields[11] + fields[12]) * MS_PER_COUNT;
        // That is tsx's compiler, which no deployed server has.
        return stat.includes('(esbuild)') ? [] : { cpuMs, rss: Number(rssKb) * 1024 };
      } catch {
        // It has just ended.
        return [];
      }
    });
  return [ended, ...running];
}

function childrenOnMacOs(parent: number): Usage[] {
  return execFileSync('ps', ['-Ao', 'ppid=,rss=,time=,comm='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => Number(fields[0]) === parent && !/(^|\/)(ps|esbuild)$/.test(fields.at(-1) as string))
    .map(([, rssKb, time]) => ({
      cpuMs: time.split(':').reduce((seconds, part) => seconds * 60 + Number(part), 0) * 1000,
      rss: Number(rssKb) * 1024,
    }));
}

/** What this process's children use, over all their threads, as the system counts it. */
export function offspringUsage(): Usage {
  const children = (process.platform === 'linux' ? childrenOnLinux : childrenOnMacOs)(process.pid);
  return children.reduce((all, one) => ({ cpuMs: all.cpuMs + one.cpuMs, rss: all.rss + one.rss }), {
    cpuMs: 0,
    rss: 0,
  });
}
