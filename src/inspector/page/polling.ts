import { useEffect, useLayoutEffect, useReducer, useRef } from 'preact/hooks';
import { get, type Problem } from './api.ts';

const REFRESH_MS = 1000;
/** After a slow walk through the room the page rests this many times as long, so a huge room gives it little time. */
const REST_FACTOR = 10;
const LONGEST_REST_MS = 10_000;
const CLOCK_MS = 500;
/** An answer that takes longer is missed, and one that is older is no longer live. */
const OVERDUE_MS = 2000;
const FRESH_MS = 3000;

/** When the page asks. */
export interface Pace {
  /** Over and over, and not only for what it has not got. */
  readonly isLive: boolean;
  /** Counts the reader's requests for the present state. */
  readonly round: number;
}

export interface Polled<Report> {
  /** The last answer, which may be to an earlier address. */
  readonly report: Report | undefined;
  readonly isOfAddress: boolean;
  /** Since it was asked for, so that an answer which was held up on the way is not taken for fresh. */
  readonly ageMs: number;
  readonly isFresh: boolean;
  /** For how long an answer has been awaited, once that is too long. Otherwise 0. */
  readonly overdueMs: number;
  /** Of the last try. */
  readonly problem: Problem | undefined;
}

interface Options<Report> {
  readonly refreshMs?: number;
  /** Whether to ask again although the page is not live. */
  lacksSomething?(report: Report): boolean;
}

interface Progress<Report> {
  answered?: { readonly address: string; readonly round: number; readonly at: number; readonly report: Report };
  failed?: { readonly address: string; readonly problem: Problem };
  askedAt?: number;
}

function useRedraw(): () => void {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  return redraw;
}

/** Renders again as time passes, and as the tab is hidden or shown. Ages are then right in all that is inside. */
export function useClock(): void {
  const redraw = useRedraw();
  useEffect(() => {
    const timer = setInterval(redraw, CLOCK_MS);
    document.addEventListener('visibilitychange', redraw);
    return () => {
      clearInterval(timer);
      document.removeEventListener('visibilitychange', redraw);
    };
  }, [redraw]);
}

/** Keeps the answer to an address current, with one request at a time. It asks for nothing in a hidden tab. */
export function usePoll<Report>(
  address: string | undefined,
  { isLive, round }: Pace,
  { refreshMs = REFRESH_MS, lacksSomething }: Options<Report> = {},
): Polled<Report> {
  const progress = useRef<Progress<Report>>({}).current;
  const redraw = useRedraw();
  const asked = document.hidden ? undefined : address;

  // A plain effect is cleaned up a frame late, and an answer that came in that frame would change a paused page.
  useLayoutEffect(() => {
    if (asked === undefined) return;
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const isDue = ({ answered, failed } = progress): boolean =>
      isLive ||
      !!failed ||
      answered?.address !== asked ||
      answered.round !== round ||
      !!lacksSomething?.(answered.report);
    const poll = async (): Promise<void> => {
      // The wall clock, since no other is sure to run while the machine sleeps.
      const at = (progress.askedAt = Date.now());
      const outcome = await get<Report>(asked, stop.signal).then(
        (report) => ({ answered: { address: asked, round, at, report }, failed: undefined }),
        (problem: Problem) => ({ failed: { address: asked, problem } }),
      );
      if (stop.signal.aborted) return;
      Object.assign(progress, outcome, { askedAt: undefined });
      redraw();
      const { scanMs = 0 } = (progress.answered?.report ?? {}) as { scanMs?: number };
      if (isDue()) timer = setTimeout(poll, Math.min(LONGEST_REST_MS, Math.max(refreshMs, scanMs * REST_FACTOR)));
    };
    if (isDue()) void poll();
    return () => {
      stop.abort();
      clearTimeout(timer);
      progress.askedAt = undefined;
    };
  }, [asked, isLive, round, refreshMs, lacksSomething, progress, redraw]);

  const { answered, failed, askedAt = Infinity } = progress;
  const ageMs = answered ? Date.now() - answered.at : Infinity;
  const waitedMs = Date.now() - askedAt;
  return {
    report: answered?.report,
    isOfAddress: answered !== undefined && answered.address === address,
    ageMs,
    isFresh: ageMs >= 0 && ageMs < FRESH_MS,
    overdueMs: waitedMs > OVERDUE_MS ? waitedMs : 0,
    problem: failed && failed.address === address ? failed.problem : undefined,
  };
}
