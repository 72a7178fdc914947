import type { ImageScope } from '../room/images/image.ts';
import { audienceOf, audienceToImage, scopeToImage } from '../room/images/placing.ts';
import type { RoomModel } from '../room/model.ts';
import type { Entries } from './entries.ts';
import { placeText } from './log/segment-writer.ts';
import type { SavedPlan } from './saved-plan.ts';

export type PlacingParts = Pick<RoomModel, 'store' | 'sessions' | 'scopes' | 'audiences' | 'holds' | 'creations'> & {
  readonly entries: Entries;
  /** By table. */
  readonly plans: readonly (SavedPlan | undefined)[];
};

function scopeOf({ scopes, holds }: PlacingParts, root: number): ImageScope | undefined {
  const scope = scopes.at(root);
  const account = scope.$holder?.account ?? holds.homeOf(root);
  return account === undefined ? scopeToImage(scope) : { account };
}

/**
 * A stored entity's `Placing`, as JSON. What is inside something unsaved goes to the nearest parent that is stored. It
 * is hidden if what it was in may have hidden it.
 */
export function placeOf(parts: PlacingParts, slot: number): string {
  const { store, sessions, holds, entries, plans } = parts;
  const { tree } = store;
  const creator = parts.creations.accountAt(slot);
  let visibleTo = audienceOf(parts, slot);
  let root = slot;
  for (let parent = tree.parentOf(slot); parent !== 0; parent = tree.parentOf(parent)) {
    if (plans[store.tableAt(parent).index]) return placeText({ parent: entries.ensure(parent).id, visibleTo, creator });
    if (audienceOf(parts, parent) || tree.parentOf(parent) === 0) visibleTo = 'owner';
    root = parent;
  }
  if (sessions.isPlayerOrCharacter(slot)) return placeText({ visibleTo });
  const owner = sessions.ownerAt(root)?.account ?? holds.ownerOf(root);
  const scope = scopeOf(parts, root);
  const atHome = root === slot ? holds.audienceAtHome(slot) : undefined;
  if (atHome) visibleTo = audienceToImage(atHome);
  // A guest's scope is not stored, and must not open to everyone.
  if (!scope && parts.scopes.at(root).kind === 'player') visibleTo = 'owner';
  return placeText({ owner, scope, visibleTo, creator });
}
