import { type AnyAudience, BY_RULE, EVERYONE, OWNER_ALONE } from '../audiences.ts';
import type { RoomModel } from '../model.ts';
import type { Scope } from '../scope.ts';
import type { Scopes } from '../scopes.ts';
import type { ImageArea, ImageScope, Placing } from './image.ts';
import { toJson } from './values.ts';

/** An area or a cell. Undefined for any other scope. */
export function scopeToImage({ kind, name, area }: Scope): ImageScope | undefined {
  if (kind === 'area') return { area: name };
  return area ? { area: area.name, cell: name } : undefined;
}

export function findScope({ world }: Scopes, scope: ImageScope): Scope | undefined {
  if ('account' in scope) return undefined;
  const area = world.cell(scope.area);
  return scope.cell === undefined ? area : area?.cell(scope.cell);
}

export function ensureScope(scopes: Scopes, areaName: string, cellName?: string): Scope {
  const area = scopes.world.cell(areaName) ?? scopes.create(scopes.world, areaName);
  return cellName === undefined ? area : (area.cell(cellName) ?? scopes.create(area, cellName));
}

export const areasOf = ({ world }: Scopes): ImageArea[] =>
  Array.from(world.$children.values(), ({ name, $children }) => ({ name, cells: [...$children.keys()] }));

/** A rule is code, which no image has, and so its entity is hidden. */
export function audienceOf({ store, teams }: Pick<RoomModel, 'store' | 'teams'>, slot: number): Placing['visibleTo'] {
  const code = store.audienceAt(slot);
  if (code === EVERYONE) return undefined;
  return code === OWNER_ALONE || code === BY_RULE ? 'owner' : { team: toJson(teams.teamWith(code)) };
}

export function audienceToImage(audience: AnyAudience): Placing['visibleTo'] {
  if (audience === 'everyone') return undefined;
  return typeof audience === 'object' ? { team: toJson(audience.team) } : 'owner';
}
