import type { ImageHead, Rename, Whereabouts } from '../room/images/image.ts';
import { areasOf, findScope, scopeToImage } from '../room/images/placing.ts';
import { renamesIn } from '../room/images/stored-fields.ts';
import { fromJson, toJson } from '../room/images/values.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import { NO_TEAM } from '../room/teams.ts';
import type { Endings, StoredHead } from './endings.ts';

// What is stored of a world or an account besides its entities.

type Parts = Pick<RoomModel, 'game' | 'store' | 'scopes' | 'teams' | 'moves'>;

/** An account remembers where it was in this many worlds. */
const MOST_WHEREABOUTS = 16;

const unlessEmpty = <Item>(items: readonly Item[]): readonly Item[] | undefined =>
  items.length > 0 ? items : undefined;

/** Those of a later catalog are kept with what it stored. */
export function renamesFor({ game }: Pick<Parts, 'game'>, stored: ImageHead): readonly Rename[] | undefined {
  const all = [...(stored.renames ?? []), ...renamesIn(game.model.archetypes)];
  return unlessEmpty([...new Map(all.map((rename) => [`${rename.archetype}.${rename.field}`, rename])).values()]);
}

export const worldHead = ({ scopes }: Parts, renames: ImageHead['renames'], endings: Endings): StoredHead => ({
  areas: unlessEmpty(areasOf(scopes)),
  renames,
  sessions: endings.head,
});

export function whereaboutsOf({ store, scopes, teams }: Parts, session: Session, world: string): Whereabouts[] {
  const [area, ...cells] = scopes.enteredBy(session);
  const team = teams.idOf(session);
  const scope = session.character && scopes.at(store.slotOf(session.character));
  const character = scope && scope !== area ? scopeToImage(scope) : undefined;
  if (!area && !character && team === NO_TEAM) return [];
  return [
    {
      world,
      team: team === NO_TEAM ? undefined : toJson(teams.teamWith(team)),
      area: area?.name,
      cells: unlessEmpty(cells.map(({ name }) => name)),
      character,
    },
  ];
}

/** A team or an area means nothing in another world, and so each world has its own. */
export function accountHead(parts: Parts, session: Session, world: string | null, stored: StoredHead): StoredHead {
  const elsewhere = (stored.whereabouts ?? []).filter((each) => each.world !== world);
  const here = world === null ? [] : whereaboutsOf(parts, session, world);
  const whereabouts = unlessEmpty([...elsewhere, ...here].slice(-MOST_WHEREABOUTS));
  return { world: world ?? undefined, whereabouts, renames: stored.renames, sessions: stored.sessions };
}

/** An area or a cell that has been deleted meanwhile is passed over. */
export function returnTo({ store, scopes, teams, moves }: Parts, session: Session, whereabouts: Whereabouts): void {
  const team = fromJson(whereabouts.team ?? null, () => null);
  if (typeof team === 'string' || (typeof team === 'number' && !Number.isNaN(team))) teams.set(session, team);
  const area = whereabouts.area === undefined ? undefined : scopes.world.cell(whereabouts.area);
  if (area) moves.toArea(session, area);
  for (const cell of whereabouts.cells?.map((name) => area?.cell(name)) ?? [])
    if (cell?.exists) moves.activate(session, cell);
  const scope = whereabouts.character && findScope(scopes, whereabouts.character);
  if (scope && session.character) scopes.place(store.slotOf(session.character), scope);
}
