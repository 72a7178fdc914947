import type { AnyAudience } from '../audiences.ts';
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

/** Returns each area and each cell, and makes those that are missing. */
export const ensureAreas = (scopes: Scopes, areas: readonly ImageArea[] = []): Scope[] =>
  areas.flatMap(({ name, cells }) => [undefined, ...cells].map((cell) => ensureScope(scopes, name, cell)));

export const areasOf = ({ world }: Scopes): ImageArea[] =>
  Array.from(world.$children.values(), ({ name, $children }) => ({ name, cells: [...$children.keys()] }));

/** A rule is code, which no image has, and so its entity is hidden. */
export function audienceToImage(audience: AnyAudience): Placing['visibleTo'] {
  if (audience === 'everyone') return undefined;
  return typeof audience === 'object' ? { team: toJson(audience.team) } : 'owner';
}

export const audienceOf = ({ audiences }: Pick<RoomModel, 'audiences'>, slot: number): Placing['visibleTo'] =>
  audienceToImage(audiences.at(slot));
