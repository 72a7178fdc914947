// Infers a handle's members from declarations. Nothing here exists at run time.
import type { EntityMarker } from '../codec/references.ts';
import type { At, BaseOf, Composition, NameOf } from './composition.ts';
import type { CollectionMarker } from './markers.ts';
import type { ByWireName } from './part.ts';
import type { IsReplicated } from './shapes.ts';

type Parts<Shapes, Of> = Composition<Shapes, Of>['parts'];
type Replicates<Of> = IsReplicated<At<Of, 'options'>>;
export type Intersection<Each> = (Each extends unknown ? (one: Each) => void : never) extends (all: infer All) => void
  ? All
  : never;
/** One member of each of these parts, as one object. */
type Merged<Each, Member> = [Each] extends [never] ? unknown : Intersection<At<Each, Member>>;
type Replicated<Each, Flag = true> = Extract<Each, { replicated: Flag }>;

/** Tells apart archetypes that have the same fields, so that `is` narrows both of its branches. */
export interface Branded<Names extends string> {
  /** Never set: carries the names of its shapes. */
  readonly '~shapes': { [Name in Names]: true };
}

/** An archetype's stored fields by name, with markers still in their types. */
export type DeclaredMembers<Shapes, Of> = Merged<Parts<Shapes, Of>, 'stored'>;

/** The same members, of which those that have a field's name lead to that field in an editor. */
type Linked<Fields, Members> = {
  [Key in keyof Fields as Key extends keyof Members ? Key : never]: At<Members, Key>;
} & Omit<Members, keyof Fields>;

/** The nearest builder in the lineage stands for all of its archetype's fields. The rest keep their inline form. */
type SentFrom<Shapes, Projections, Of, All> = [Of] extends [never]
  ? Merged<All, 'sent'>
  : [Extract<Projections, { of: NameOf<Of> }>] extends [never]
    ? SentFrom<Shapes, Projections, BaseOf<Of>, All>
    : Linked<DeclaredMembers<Shapes, Of>, ByWireName<At<Extract<Projections, { of: NameOf<Of> }>, 'seen'>>> &
        Merged<Exclude<All, { name: Composition<Shapes, Of>['names'] }>, 'sent'>;

/** The fields that clients are sent, by wire name. */
export type SentMembers<Shapes, Projections, Of> =
  Replicates<Of> extends false
    ? unknown
    : SentFrom<Shapes, Projections, [Projections] extends [never] ? never : Of, Replicated<Parts<Shapes, Of>>>;

/** The wire names that a client may not give an entity that it creates. */
export type ServerOnlyNames<Shapes, Of> = keyof Merged<
  Extract<Parts<Shapes, Of>, { propagates: 'serverAuthoritative'; replicated: true }>,
  'sent'
>;

type IsStatic<Of> = Of extends { options: { static: infer Flag } }
  ? Flag
  : Of extends { options: { base: infer Base } }
    ? IsStatic<Base>
    : false;

/** The fields that keep the values that `create` gave them. */
export type StaticNames<Shapes, Of> = IsStatic<Of> | Replicates<Of> extends true
  ? keyof Merged<Replicated<Parts<Shapes, Of>>, 'stored'>
  : never;

type WithoutCollections<Members> = {
  [Key in keyof Members as [Members[Key]] extends [CollectionMarker] ? never : Key]: Members[Key];
};

/** The fields that each end keeps for itself. */
export type LocalMembers<Shapes, Of> =
  Replicates<Of> extends true
    ? Merged<Replicated<Parts<Shapes, Of>, false>, 'stored'>
    : WithoutCollections<DeclaredMembers<Shapes, Of>>;

/** What containment gives a handle. A field that has one of these names hides the member. */
declare abstract class WithParent<Handle> {
  get parent(): Handle | null;
}
declare abstract class WithChildren<Handle> {
  get children(): readonly Handle[];
}

/** Those of `parent` and `children` that no field hides. They are classes' accessors, which a spread's type leaves out. */
export type Family<Handle, Taken = never> = ('parent' extends Taken ? unknown : WithParent<Handle>) &
  ('children' extends Taken ? unknown : WithChildren<Handle>);

/** A member of `Family` on a handle of any archetype, where `Taken` is the names of all fields. */
export type FamilyMember<Handle, Name extends keyof Family<Handle>, Taken> = Name extends Taken
  ? unknown
  : Family<Handle>[Name];

type HandleNamed<Handle, Name extends string> = string extends Name
  ? Handle
  : Handle extends { readonly '~named'?: infer ByName }
    ? (ByName & Record<string, Handle>)[Name]
    : Handle;

/** A value with each entity marker in it replaced by one end's handle. */
export type WithHandles<Value, Handle> =
  Value extends EntityMarker<infer Name>
    ? HandleNamed<Handle, Name>
    : Value extends
          | Uint8Array
          | Date
          | ((...args: never[]) => unknown)
          | string
          | number
          | boolean
          | bigint
          | null
          | undefined
      ? Value
      : unknown extends Value
        ? Value
        : { [Key in keyof Value]: WithHandles<Value[Key], Handle> };
