import { readIntroduction } from '../protocol/introduction.ts';
import type { Session } from '../room/session.ts';
import type { Inspected } from './inspected.ts';
import type { Build, Overview } from './reports.ts';

/** The catalog of a player's client. Null if it is the room's own, or the client has yet to say. */
export function otherBuildOf({ binding, model }: Inspected, { catalogHash: hash, sessionId }: Session): Build | null {
  if (hash === undefined || hash === model.game.hash) return null;
  const introduction = readIntroduction(binding.seats.get(sessionId)?.entry.introduction);
  const [joinedWith] = introduction?.verdicts.keys() ?? [];
  // Of a page that has since reloaded into another build, only the hash is known.
  return { hash, version: joinedWith === hash ? (introduction?.version ?? null) : null };
}

/** How many players are on each catalog, from the room's own. */
export function countBuilds(room: Inspected): Overview['builds'] {
  const { game, sessions } = room.model;
  const builds = new Map([[game.hash, { hash: game.hash, version: game.version as number | null, players: 0 }]]);
  for (const session of sessions) {
    const hash = session.catalogHash;
    if (hash === undefined) continue;
    const build = builds.get(hash) ?? { hash, version: null, players: 0 };
    build.version ??= otherBuildOf(room, session)?.version ?? null;
    build.players++;
    builds.set(hash, build);
  }
  return [...builds.values()];
}
