import type { CodecSpec } from '../codec/codec.ts';
import type { CatalogDescription, MemberOptions, MessageDescription } from './description.ts';

// How the things of two catalogs find each other: by name, or by a name that either has had.

export interface Named {
  readonly name: string;
  readonly formerNames?: readonly string[];
}

const namesOf = ({ name, formerNames = [] }: Named): string[] => [name, ...formerNames];

export const shareAName = (a: Named, b: Named): boolean => namesOf(a).some((name) => namesOf(b).includes(name));

/** Each of ours that they have too, with theirs. A present name comes before a former one. */
export function pairUp<Ours extends Named, Theirs extends Named>(
  ours: readonly Ours[],
  theirs: readonly Theirs[],
): Map<Ours, Theirs> {
  const pairs = new Map<Ours, Theirs>();
  const free = new Map(theirs.map((each) => [each.name, each]));
  const pair = (one: Ours, other: Theirs | undefined): void => {
    if (other && free.delete(other.name)) pairs.set(one, other);
  };
  for (const one of ours) pair(one, free.get(one.name));
  for (const one of ours) {
    const renamed = (other: Theirs): boolean => shareAName(one, other);
    if (!pairs.has(one)) pair(one, [...free.values()].find(renamed));
  }
  return pairs;
}

export const shapeNamed = (catalog: CatalogDescription, name: string): Named => ({
  name,
  formerNames: catalog.formerNames?.[name],
});

export const archetypesOf = (catalog: CatalogDescription) =>
  catalog.archetypes.map((archetype) => ({ ...archetype, ...shapeNamed(catalog, archetype.name) }));

/** A member of a struct, or a field of a message. */
export interface StructMember extends Named, MemberOptions {
  readonly codec: CodecSpec;
}

export const membersOfStruct = (spec: CodecSpec, options?: MessageDescription['fieldOptions']): StructMember[] =>
  (spec[1] as [string, CodecSpec][]).map(([name, codec]) => ({ ...options?.[name], name, codec }));

export const membersOfMessage = (message: MessageDescription, part: 'fields' | 'reply'): StructMember[] =>
  membersOfStruct(message[part], part === 'fields' ? message.fieldOptions : message.replyOptions);
