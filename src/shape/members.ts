import { byName } from '../codec/composites.ts';
import { demand } from './check-shape.ts';
import type { FieldDefinition } from './field.ts';
import { type Archetype, type FieldToken, type Mixin, type Shape, splitPrefix } from './shapes.ts';

/** One field of one archetype, under the name that its handles use. */
export interface Member {
  readonly name: string;
  readonly token: FieldToken;
  readonly definition: FieldDefinition;
  readonly prefix: string;
  /** Both its shape and the archetype replicate, and it is no `local()`. */
  readonly replicated: boolean;
  /** `Shape.field`, for messages. */
  readonly where: string;
}

/** What every handle has already. */
export const HANDLE_MEMBERS = [
  'netId',
  'exists',
  'owner',
  'scope',
  'archetype',
  'is',
  'isMine',
  'override',
  'toJSON',
] as const;
export type HandleMember = (typeof HANDLE_MEMBERS)[number];
export const PLAYER_MEMBERS = ['character', 'roles'];

export const isBuiltIn = (name: string): boolean => name === 'Player' || name === 'MainCharacter';

/** `instead` is how the game can add its fields to the built-in one. */
export const builtInClash = (name: string, instead: string): string =>
  `${name} is built in, and the room makes one as a client joins; add your fields to it with ${instead}, or use another name`;

export const withPrefix = (prefix: string, name: string): string =>
  prefix ? prefix + name[0].toUpperCase() + name.slice(1) : name;

export function demandFreeName(archetype: string, name: string, where: string): void {
  const taken =
    HANDLE_MEMBERS.includes(name as HandleMember) || (archetype === 'Player' && PLAYER_MEMBERS.includes(name));
  demand(!taken, 'duplicateMember', where, `a handle already has "${name}"; rename the field or give it a prefix`);
}

export const lineageOf = (archetype: Archetype): Archetype[] =>
  archetype.options.base ? [archetype, ...lineageOf(archetype.options.base)] : [archetype];

/** Every shape that an archetype is made of, with its prefix. */
export function shapesOf(archetype: Archetype, mixins: readonly Mixin[]): Map<Shape, string> {
  const lineage = lineageOf(archetype);
  const shapes = new Map<Shape, string>(lineage.map((each) => [each, '']));
  const add = (mixin: Mixin, prefix: string): void => {
    const advice = `it reaches ${archetype.name} under two prefixes; use the same one in both places`;
    demand((shapes.get(mixin) ?? prefix) === prefix, 'duplicateMember', mixin.name, advice);
    shapes.set(mixin, prefix);
  };
  for (const each of lineage) for (const included of each.options.includes ?? []) add(...splitPrefix(included));
  for (const mixin of mixins) {
    for (const [target, prefix] of (mixin.options.extends ?? []).map(splitPrefix)) {
      if (lineage.includes(target)) add(mixin, prefix);
    }
  }
  return shapes;
}

export function membersOf(archetype: Archetype, shapes: ReadonlyMap<Shape, string>): Member[] {
  const members = new Map<string, Member>();
  for (const [shape, prefix] of shapes) {
    for (const token of Object.values(shape.field)) {
      const name = withPrefix(prefix, token.name);
      const where = `${shape.name}.${token.name}`;
      const advice = `${archetype.name} already has "${name}" from ${members.get(name)?.where}; give a mixin a prefix`;
      demand(!members.has(name), 'duplicateMember', where, advice);
      demandFreeName(archetype.name, name, where);
      const replicated =
        archetype.delivery !== undefined && shape.delivery !== undefined && token.definition.kind !== 'local';
      members.set(name, { name, token, definition: token.definition, prefix, replicated, where });
    }
  }
  return [...members.values()].sort(byName);
}
