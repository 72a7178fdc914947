import { ValueError } from '../../codec/errors.ts';
import { DEEPEST_CHILD } from '../../room/containment.ts';
import { checkImage, type Image, type ImageEntity, type Json } from '../../room/images/image.ts';
import { fromJson } from '../../room/images/values.ts';
import { MainCharacter, Player } from '../../shape/shapes.ts';
import type { Kind } from '../../storage/database.ts';
import { nameFrom } from '../../storage/names.ts';

// All that would stop an image from loading, as far as that can be told without a catalog.

const PLAYERS: readonly string[] = [Player.name, MainCharacter.name];

function refuse({ archetype, id }: ImageEntity, problem: string): never {
  throw new ValueError(`The ${archetype} with the id ${id} ${problem}`);
}

/** A tag stands alone in its object, and `fromJson` hands back one that it cannot read. */
function isReadable(value: Json): boolean {
  if (typeof value !== 'object' || value === null) return true;
  const keys = Array.isArray(value) ? [] : Object.keys(value);
  const isTag = keys.some((key) => key[0] === '$' || key === '__proto__');
  if (isTag && (keys.length > 1 || fromJson(value, () => null) === value)) return false;
  return Object.values(value).every(isReadable);
}

function checkEntity(entity: ImageEntity, parents: ReadonlyMap<number, number | undefined>): void {
  const { id, fields, owner, scope, visibleTo } = entity;
  for (const name in fields) if (!isReadable(fields[name])) refuse(entity, `has a malformed "$" tag in ${name}`);
  if (owner !== undefined) nameFrom(owner, `The owner of entity ${id}`);
  if (scope && 'account' in scope) nameFrom(scope.account, `The account in the scope of entity ${id}`);
  const team = typeof visibleTo === 'object' ? fromJson(visibleTo.team, () => null) : '';
  if (typeof team !== 'string' && (typeof team !== 'number' || Number.isNaN(team)))
    refuse(entity, 'is visible to a team that is neither text nor a number');
  let depth = 0;
  for (let at = entity.parent; at !== undefined; at = parents.get(at))
    if (++depth > DEEPEST_CHILD) refuse(entity, `is inside more than ${DEEPEST_CHILD} others`);
}

function checkWorld({ entities, world, whereabouts }: Image): void {
  const player = entities.find(({ archetype }) => PLAYERS.includes(archetype));
  if (player) refuse(player, 'belongs in an account, not in a world');
  if (world ?? whereabouts) throw new ValueError('Only an account has "world" or "whereabouts"');
}

function checkAccount({ entities, areas }: Image): void {
  const unseen = new Set(PLAYERS);
  for (const entity of entities) {
    const isRoot = entity.parent === undefined;
    if (!PLAYERS.includes(entity.archetype)) {
      if (isRoot) refuse(entity, 'is not inside a player, so it belongs in a world, not in an account');
    } else if (!isRoot || !unseen.delete(entity.archetype)) {
      refuse(entity, 'must be the only one, and have no parent');
    }
  }
  if (areas) throw new ValueError('Only a world has "areas"');
}

/** Throws a `ValueError` that says where it is not the image of a world, or of an account. */
export function checkImageOf(kind: Kind, given: unknown): Image {
  const image = checkImage(given);
  (kind === 'world' ? checkWorld : checkAccount)(image);
  const parents = new Map(image.entities.map(({ id, parent }) => [id, parent]));
  for (const entity of image.entities) checkEntity(entity, parents);
  return image;
}
