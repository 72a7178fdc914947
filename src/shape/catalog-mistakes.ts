// The mistakes that the compiler can see only in a whole catalog. Each is also checked at run time.
import type { Flat } from '../codec/codec.ts';
import type { At, Composition, Index, NameOf, ShapesOf } from './composition.ts';
import type { Reads } from './markers.ts';
import type { HandleMember } from './members.ts';
import type { Mistake } from './mistakes.ts';
import type { WithPrefix } from './part.ts';

interface Found<Text extends string = string, Shapes = unknown> {
  text: Text;
  /** The names of the shapes that it comes from. */
  shapes: Shapes;
}

interface AnyPart {
  name: string;
  prefix: string;
  fields: unknown;
  replicated: unknown;
}
interface Entry<Part extends AnyPart = AnyPart, Key extends string = string, Field = unknown> {
  shape: Part['name'];
  prefix: Part['prefix'];
  replicated: Part['replicated'];
  key: WithPrefix<Part['prefix'], Key>;
  from: `${Part['name']}.${Key}`;
  value: At<Field, '~value'>;
  facts: At<Field, '~facts'>;
}
type EntriesOf<Part> = Part extends AnyPart ? PartEntries<Part>['all'] : never;
type EachEntry<Part extends AnyPart, Key> = Key extends string ? Entry<Part, Key, At<Part['fields'], Key>> : never;
type Placing<One> = One extends { replicated: true; facts: infer Facts }
  ? 'places' extends Facts
    ? One
    : never
  : never;
interface PartEntries<Part extends AnyPart> {
  all: EachEntry<Part, keyof Part['fields']>;
}

type ByKey<All> = Flat<{ [One in All as At<One, 'key'> & string]: One }>;
type IfSeveral<Each, Then, All = Each> = Each extends unknown ? ([All] extends [Each] ? never : Then) : never;

type Duplicates<Named, Key = keyof Named> = Key extends keyof Named & string
  ? Key extends HandleMember
    ? Found<`duplicateMember: every handle already has "${Key}"`, At<Named[Key], 'shape'>>
    : IfSeveral<At<Named[Key], 'from'>, Key> extends never
      ? never
      : Found<`duplicateMember: two fields are named "${Key}"`, At<Named[Key], 'shape'>>
  : never;

type BadRead<Each, One, Named, Prefix extends string = At<One, 'prefix'> & string> =
  Each extends Reads<infer Name, infer As>
    ? Name extends unknown
      ? string extends Name | Prefix
        ? never
        : Named extends Record<WithPrefix<Prefix, Name>, { value: As }>
          ? never
          : Found<
              `${At<One, 'from'> & string} reads "${Name}", which is missing or of the wrong type`,
              At<One, 'shape'>
            >
      : never
    : never;
type BadReads<One, Named> = One extends unknown ? BadRead<Exclude<At<One, 'facts'>, string>, One, Named> : never;
type TwoPositions<Placed> = IfSeveral<At<Placed, 'from'>, Found<'twoPositions: keep one', At<Placed, 'shape'>>>;

type MistakesAmong<All> =
  string extends At<All, 'key'>
    ? never
    : Duplicates<ByKey<All>> | BadReads<All, ByKey<All>> | TwoPositions<Placing<All>>;

/** It is shown on the archetype's entry, or if there is none on those of its shapes. */
type Placed<Each, Name extends string, Listed> =
  Each extends Found<infer Text, infer Shapes> ? Found<`${Name}: ${Text}`, Name extends Listed ? Name : Shapes> : never;

type MistakesIn<Shapes, Listed, Of> = Of extends unknown
  ? Placed<MistakesAmong<EntriesOf<Composition<Shapes, Of>['parts']>>, NameOf<Of>, Listed>
  : never;

type TextsAt<Each, Name> = Each extends Found ? (Name extends Each['shapes'] ? Each['text'] : never) : never;
type Shown<Entries, All> = [At<All, 'shapes'> & NameOf<Entries[keyof Entries]>] extends [never]
  ? Mistake<At<All, 'text'>>
  : {
      [Key in keyof Entries]: [TextsAt<All, NameOf<Entries[Key]>>] extends [never]
        ? unknown
        : TextsAt<All, NameOf<Entries[Key]>>;
    };

type CatalogMistakes<Entries> = string extends keyof Entries
  ? never
  : MistakesIn<ShapesOf<Entries>, NameOf<Entries[keyof Entries]>, Index<ShapesOf<Entries>>['archetypes']>;

/** A catalog's entries, unless they hold a mistake that shows only once each archetype's mixins are known. */
export type CheckedEntries<Entries> = [CatalogMistakes<Entries>] extends [never]
  ? Entries
  : NoInfer<Shown<Entries, CatalogMistakes<Entries>>>;
