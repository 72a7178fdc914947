import { ValueError } from '../../codec/errors.ts';
import type { AnyHandle } from '../../world/handle.ts';
import type { RoomModel } from '../model.ts';
import { demandNarrowing } from '../narrowing.ts';
import { checkImage, type ImageEntity } from './image.ts';
import { Matching } from './matching.ts';
import { ensureAreas, ensureScope } from './placing.ts';
import { Restoration, type RestorationParts } from './restoration.ts';
import { capturedColumns, isPlayers } from './stored-fields.ts';

type Parts = RestorationParts & Pick<RoomModel, 'sessions' | 'scopes' | 'ownership' | 'time' | 'undo'>;

export interface AnyRestoreOptions {
  readonly parent?: unknown;
  readonly owner?: unknown;
  readonly scope?: unknown;
  readonly player?: unknown;
  readonly skipUnknown?: boolean;
}

const OPTIONS = ['parent', 'owner', 'scope', 'player', 'skipUnknown'];

/** Checks the options, and returns what they do with each root. */
function rootPlacer(parts: Parts, options: AnyRestoreOptions): (slot: number, entity: ImageEntity) => void {
  const { store, sessions, scopes, ownership, containment } = parts;
  const { parent = null, owner = null } = options;
  if (parent !== null) {
    if ('owner' in options || 'scope' in options)
      throw new TypeError('restore(): a child has the owner and the scope of its parent; give "parent" without them');
    store.slotOf(parent);
    return (slot) => containment.adopt(slot, store.slotOf(parent));
  }
  const session = owner === null ? null : sessions.of(owner);
  if ('scope' in options) scopes.resolve(options.scope);
  return (slot, { scope }) => {
    if (session) ownership.assign(slot, session);
    if ('scope' in options) scopes.place(slot, scopes.resolve(options.scope));
    else if (scope && 'area' in scope) scopes.place(slot, ensureScope(scopes, scope.area, scope.cell));
  };
}

/** Returns the entities that it made, in the image's order. */
export function restore(parts: Parts, given: unknown, options: AnyRestoreOptions): AnyHandle[] {
  const { store, sessions, scopes, entities, time } = parts;
  demandNarrowing('restore()', options, OPTIONS);
  const image = checkImage(given);
  const matching = new Matching(store.tables, image.renames ?? [], ({ plan }) => capturedColumns(plan));
  const session = options.player === undefined ? undefined : sessions.of(options.player);
  for (const { archetype, fields } of image.entities) {
    const match = matching.of(archetype);
    if (match && !session && isPlayers(match.table.plan.model))
      throw new TypeError(`restore(): the image has a ${archetype}; give the "player" whose it is to be`);
    const field = match && Object.keys(fields).find((name) => !match.columns.has(name));
    if (!options.skipUnknown && (!match || field)) {
      const name = field ? `${archetype}.${field}` : archetype;
      throw new ValueError(`The image has ${name}, which the catalog lacks; to leave such things out, say skipUnknown`);
    }
  }
  const restoration = new Restoration(parts, {
    entities: image.entities,
    matching,
    ticksLater: time.tick - image.tick,
    session,
    outside: () => null,
    placeRoot: rootPlacer(parts, options),
  });
  const make = (): void => {
    Array.from(restoration.run());
    if (!('scope' in options || options.parent)) ensureAreas(scopes, image.areas);
  };
  // A restoration takes back its entities, and this its areas and what it wrote to a player.
  parts.undo.attempt(make, () => true);
  const made = restoration.restored
    .filter(({ match }) => !isPlayers(match.table.plan.model))
    .map(({ slot }) => store.handleAt(slot));
  for (const entity of made) if (entity.exists) entities.announce(store.slotOf(entity));
  return made;
}
