import type { Vector2, Vector3 } from '../../codec/codec.ts';
import { DeclarationError } from '../../codec/errors.ts';
import type { AnyEntity, Scope as GameScope, PlayerOf } from '../../room/handles.ts';
import type { RoomModel } from '../../room/model.ts';
import { demandNarrowing } from '../../room/narrowing.ts';
import type { Scope } from '../../room/scope.ts';
import type { Session } from '../../room/session.ts';
import type { Team } from '../../room/teams.ts';
import type { Game } from '../../shape/catalog.ts';
import { squaredDistance } from '../../world/grid.ts';
import { Handle } from '../../world/handle.ts';
import { type Buckets, EVERYWHERE } from '../interest/buckets.ts';
import type { Views } from '../interest/views.ts';
import type { Published } from './published.ts';

/** Who gets an event. */
export type Route<G extends Game = Game> =
  | 'everyone'
  | { readonly player: PlayerOf<G> }
  | { readonly ownerOf: AnyEntity<G> }
  | { readonly team: Team; readonly except?: PlayerOf<G> | null }
  | { readonly seeing: AnyEntity<G>; readonly except?: PlayerOf<G> | null }
  /** Players whose view has a centre within `radius` of the point: by default their own radius, and in any area. */
  | {
      readonly near: Vector2 | Vector3;
      readonly radius?: number;
      readonly scope?: GameScope<G> | null;
      readonly except?: PlayerOf<G> | null;
    }
  /** Null is the whole room. */
  | {
      readonly scope: GameScope<G> | null;
      readonly except?: PlayerOf<G> | null;
      /** Never set: every entity has a `scope`, and would pass for this route. */
      readonly '~named'?: 'An entity is no route: write { player }, { ownerOf } or { seeing }';
    };

/** Asked once the tick's moves are known. */
export type FindRecipients = () => Iterable<Session>;

type Parts = Pick<RoomModel, 'store' | 'sessions' | 'scopes' | 'teams' | 'viewGrid'> & {
  readonly buckets: Buckets;
  readonly views: Views;
  readonly published: Published;
};

/** Each kind of route, named by its first member, with all the members that it may have. */
const ROUTES = [
  ['seeing', 'except'],
  ['near', 'radius', 'scope', 'except'],
  ['player'],
  ['ownerOf'],
  ['team', 'except'],
  ['scope', 'except'],
];

/** Those who are there now: a game may tell an area that its round is over, and then delete it. */
function these(sessions: Iterable<Session>): FindRecipients {
  const recipients = [...sessions];
  return () => recipients;
}

/** Works out whom an event's route names. */
export class Recipients {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Throws for a route that is not wholly understood. */
  of(route: Route): FindRecipients {
    const { sessions } = this.parts;
    if (route === 'everyone') return these(sessions);
    // An entity with a field named `team` would otherwise stand for all of that team.
    const isOptions = typeof route === 'object' && route !== null && !(route instanceof Handle);
    const members = isOptions && ROUTES.find(([kind]) => kind in route);
    if (!members)
      throw new TypeError(`A route is 'everyone', or has one of player, ownerOf, team, seeing, near and scope`);
    demandNarrowing(`A route by ${members[0]}`, route, members);
    const find = this.including(route);
    const except = 'except' in route && route.except !== null ? sessions.of(route.except) : null;
    return except ? () => [...find()].filter((session) => session !== except) : find;
  }

  private including(route: Exclude<Route, 'everyone'>): FindRecipients {
    const { store, scopes, sessions, teams } = this.parts;
    if ('seeing' in route) return this.seeing(store.slotOf(route.seeing));
    if ('player' in route) return these([sessions.of(route.player)]);
    if ('team' in route) return these(teams.membersOf(route.team));
    if ('ownerOf' in route) {
      const owner = sessions.ownerAt(store.slotOf(route.ownerOf));
      return these(owner ? [owner] : []);
    }
    const scope = scopes.seenThrough(scopes.resolve(route.scope ?? null));
    return 'near' in route ? this.near(route.near, route.radius, scope) : these(scope.$sessions);
  }

  /** An entity that is deleted on this tick is seen by those who are told of that. */
  private seeing(slot: number): FindRecipients {
    const { store, sessions, views, published } = this.parts;
    const last = published.bucketOf(slot);
    return () => {
      const bucket = published.bucketOf(slot) ?? last;
      if (!bucket) return [];
      const numbers = store.isLive(slot) ? [...bucket.watchers, ...bucket.entering] : bucket.watchers;
      const owner = sessions.at(published.ownerOf(slot));
      return new Set([...numbers.map((number) => views.at(number).session), ...(owner ? [owner] : [])]);
    };
  }

  private near(point: Vector2, radius: number | undefined, scope: Scope): FindRecipients {
    const { buckets, views, viewGrid: grid } = this.parts;
    if (!grid) throw new DeclarationError('missingGrid', 'emit()', 'a `near` route needs a room with a `viewRadius`');
    if (radius !== undefined && !(radius >= 0)) throw new RangeError(`A radius is at least 0, not ${radius}`);
    const at = new Float64Array(3);
    grid.readPoint(point, at);
    return () => {
      // Whoever has the point within their own radius watches its tile.
      const layer = buckets.existingLayer(scope.$id, 0);
      const bucket = views.watchedIn(layer, radius === undefined ? grid.keyAt(at) : EVERYWHERE);
      return [...(bucket?.watchers ?? []), ...(bucket?.entering ?? [])]
        .map((number) => views.at(number))
        .filter((view) => view.centres.some(({ point }) => squaredDistance(point, at) <= (radius ?? view.radius) ** 2))
        .map(({ session }) => session);
    };
  }
}
