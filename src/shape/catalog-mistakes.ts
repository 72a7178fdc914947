// The mistakes that the compiler can see only in a whole catalog. Each is also checked at run time.
import type { Reads } from './markers.ts';
import type { HandleMember } from './members.ts';
import type { Mistake } from './mistakes.ts';
import type { Archetypes, FieldEntries, NameOf, WithPrefix } from './types.ts';

interface Entry {
  key: string;
  from: string;
  prefix: string;
  value: unknown;
  facts: unknown;
  replicated: unknown;
}
type ByKey<All> = { [One in All & Entry as One['key']]: One };
type IfSeveral<Each, Then, All = Each> = Each extends unknown ? ([All] extends [Each] ? never : Then) : never;

type Duplicates<Named> = {
  [Key in keyof Named & string]: Key extends HandleMember
    ? `duplicateMember: every handle already has "${Key}"`
    : IfSeveral<(Named[Key] & Entry)['from'], `duplicateMember: two fields are named "${Key}"`>;
}[keyof Named & string];

type Placing<One> = One extends Entry
  ? 'places' extends One['facts']
    ? One['replicated'] extends true
      ? One['from']
      : never
    : never
  : never;

type BadRead<Each, One extends Entry, Named> =
  Each extends Reads<infer Name, infer As>
    ? Name extends unknown
      ? string extends Name | One['prefix']
        ? never
        : Named extends Record<WithPrefix<One['prefix'], Name>, { value: As }>
          ? never
          : `${One['from']} reads "${Name}", which is missing or of the wrong type`
      : never
    : never;
type BadReads<One, Named> = One extends Entry ? BadRead<One['facts'], One, Named> : never;

type MistakesAmong<All> = string extends (All & Entry)['key']
  ? never
  : Duplicates<ByKey<All>> | BadReads<All, ByKey<All>> | IfSeveral<Placing<All>, 'twoPositions: keep one'>;

type MistakesIn<Entries, Of> = Of extends unknown
  ? `${NameOf<Of> & string}: ${MistakesAmong<FieldEntries<Entries, Of>> & string}`
  : never;

type CatalogMistakes<Entries> = string extends keyof Entries ? never : MistakesIn<Entries, Archetypes<Entries>>;

/** A catalog's entries, unless they hold a mistake that shows only once each archetype's mixins are known. */
export type CheckedEntries<Entries> = [CatalogMistakes<Entries>] extends [never]
  ? Entries
  : Mistake<NoInfer<CatalogMistakes<Entries>>>;
