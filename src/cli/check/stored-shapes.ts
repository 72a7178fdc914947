import type { CodecSpec } from '../../codec/codec.ts';
import { formerFieldNames, isSaved, isSavedArchetype } from '../../room/images/stored-fields.ts';
import type { Game } from '../../shape/catalog.ts';
import { formerNamesOf } from '../../shape/check-shape.ts';
import type { FieldDescription } from '../../shape/description.ts';
import type { Member } from '../../shape/members.ts';
import type { ArchetypeModel } from '../../shape/model.ts';
import { type Named, pairUp } from '../../shape/pairing.ts';

interface Stored extends Named {
  /** It is no longer saved, and the database still has what was. */
  readonly retired?: true;
}

export interface StoredField extends Stored, Pick<FieldDescription, 'codec' | 'collection'> {
  /** Another codec that it is sent in, which its values must fit too. */
  readonly sentAs?: CodecSpec;
  readonly bigint?: boolean;
  readonly migrates?: true;
}

export interface StoredShape extends Stored {
  readonly fields: readonly StoredField[];
}

const unlessEmpty = (names: string[]): string[] | undefined => (names.length > 0 ? names : undefined);

function describeField({ wire }: ArchetypeModel, member: Member): StoredField {
  const { codec, collection, bigint, migrate } = member.definition;
  const sent = wire.find(({ source, description }) => source === member && !description.derived)?.codec;
  return {
    name: member.name,
    formerNames: unlessEmpty(formerFieldNames(member)),
    codec: codec?.spec as CodecSpec,
    collection: collection && { key: collection.key?.spec, max: collection.max },
    sentAs: sent && !codec?.equals(sent) ? sent.spec : undefined,
    bigint,
    migrates: migrate && true,
  };
}

/** What a catalog puts in the database. */
export function storedShapesOf({ model }: Game): StoredShape[] {
  return model.archetypes.flatMap((each) => {
    const fields = each.members.flatMap((member) => (isSaved(each, member) ? describeField(each, member) : []));
    if (fields.length === 0 && !isSavedArchetype(each)) return [];
    return { name: each.name, formerNames: unlessEmpty(formerNamesOf(each.archetype)), fields };
  });
}

function retiredOf<Each extends Stored>(before: readonly Each[], now: readonly Each[]): Each[] {
  const pairs = pairUp(before, now);
  return before.flatMap((each) => (pairs.has(each) ? [] : { ...each, retired: true }));
}

/** What is no longer declared stays in the database, where a later field of its name would meet it. */
export function withRetired(before: readonly StoredShape[], now: readonly StoredShape[]): StoredShape[] {
  const pairs = pairUp(now, before);
  const kept = now.map((shape) => ({
    ...shape,
    fields: [...shape.fields, ...retiredOf(pairs.get(shape)?.fields ?? [], shape.fields)],
  }));
  return [...kept, ...retiredOf(before, now)];
}
