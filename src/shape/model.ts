import { type Codec, NO_ROOM } from '../codec/codec.ts';
import { byName, record } from '../codec/composites.ts';
import { DeclarationError, ValueError } from '../codec/errors.ts';
import { demand } from './check-shape.ts';
import type { ArchetypeDescription, MessageDescription } from './description.ts';
import { builtInClash, isBuiltIn, lineageOf, type Member, membersOf, shapesOf } from './members.ts';
import { describeOptions } from './message-defaults.ts';
import type { Message } from './messages.ts';
import type { Projection } from './projection.ts';
import {
  type Archetype,
  type ArchetypeOptions,
  type FieldToken,
  MainCharacter,
  type Mixin,
  type OwnershipTag,
  Player,
  type Shape,
  splitPrefix,
} from './shapes.ts';
import { inlineProjections, planWire, type WirePlan } from './wire-plan.ts';

/** An archetype with everything resolved: its bases, its mixins and their prefixes, and its projection. */
export interface ArchetypeModel {
  readonly name: string;
  readonly archetype: Archetype;
  readonly shapes: ReadonlySet<Shape>;
  readonly members: readonly Member[];
  readonly memberOf: ReadonlyMap<FieldToken, Member>;
  readonly wire: readonly WirePlan[];
  readonly static: boolean;
  readonly tags: readonly OwnershipTag[];
  readonly clientCreates: number;
  /** Undefined for a local archetype. */
  readonly description: ArchetypeDescription | undefined;
}

export interface MessageModel {
  readonly name: string;
  readonly message: Message;
  readonly description: MessageDescription;
}

/** What one deployment says in place of the inline declarations. */
export interface Overrides {
  readonly projections: ReadonlyMap<Archetype, readonly Projection[]>;
  readonly codecs: ReadonlyMap<Message, { fields?: Record<string, Codec>; reply?: Record<string, Codec> }>;
}

export type Declaration = Shape | Message;

const KINDS = ['archetype', 'mixin', 'command', 'rpc', 'event', 'input'];

/** The listed declarations and all that they mention. */
function gather(entries: Readonly<Record<string, Declaration>>): Declaration[] {
  const found = new Map<string, Declaration>();
  const add = (declaration: Declaration): void => {
    const known = found.get(declaration.name);
    const { name } = declaration;
    const clash = isBuiltIn(name) ? builtInClash(name, 'a mixin that extends it') : 'two declarations have this name';
    demand(!known || known === declaration, 'duplicateName', name, clash);
    if (known) return;
    found.set(declaration.name, declaration);
    if ('delivery' in declaration)
      for (const { definition } of Object.values(declaration.field))
        if (definition.part) add(definition.part() as Archetype);
    if (declaration.kind === 'mixin') for (const link of declaration.options.extends ?? []) add(splitPrefix(link)[0]);
    if (declaration.kind !== 'archetype') return;
    if (declaration.options.base) add(declaration.options.base);
    for (const link of declaration.options.includes ?? []) add(splitPrefix(link)[0]);
  };
  for (const [key, entry] of Object.entries({ '~player': Player, '~character': MainCharacter, ...entries })) {
    demand(KINDS.includes(entry?.kind), 'badOption', `catalog.${key}`, 'a catalog holds only shapes and messages');
    add(entry as Declaration);
  }
  return [...found.values()].sort(byName);
}

function checkDefault({ definition, where }: Member, wire: readonly WirePlan[]): void {
  const { initial, codec, collection, bigint } = definition;
  if (initial === undefined) return;
  const shared = !codec && typeof initial === 'object' && initial !== null;
  demand(!shared, 'badDefault', where, 'every entity would share this object; make it in local(() => …)');
  demand(!bigint || typeof initial === 'bigint', 'badDefault', where, 'its default must be a bigint');
  if (!codec || bigint) return;
  const sentAs = wire.filter((plan) => plan.source?.definition === definition && !plan.description.derived);
  try {
    const entries = collection ? [...(initial as Iterable<unknown>)] : [initial];
    if (entries.length > (collection?.max ?? 1)) throw new ValueError('it has too many entries');
    for (const entry of entries) {
      const [key, value] = collection?.key ? (entry as unknown[]) : [undefined, entry];
      collection?.key?.is.store(key, 'a key', NO_ROOM);
      for (const each of [codec, ...sentAs.map((plan) => plan.codec)]) each.is.store(value, 'the field', NO_ROOM);
    }
  } catch (error) {
    throw new DeclarationError('badDefault', where, `its default does not fit: ${(error as Error).message}`);
  }
}

/** A base's builder holds for what is derived from it, or a field that it hides would go out with those. */
function projectionsOf(
  archetype: Archetype,
  members: readonly Member[],
  mixins: readonly Mixin[],
  { projections }: Overrides,
): Projection[] {
  const built = lineageOf(archetype).find((each) => projections.has(each));
  const covered = built && shapesOf(built, mixins);
  const rest = members.filter(({ token }) => !covered?.has(token.shape));
  return [...((built && projections.get(built)) ?? []), ...inlineProjections(rest)];
}

function modelArchetype(archetype: Archetype, mixins: readonly Mixin[], overrides: Overrides): ArchetypeModel {
  const shapes = shapesOf(archetype, mixins);
  const members = membersOf(archetype, shapes);
  const wanted = archetype.delivery ? projectionsOf(archetype, members, mixins, overrides) : [];
  const wire = planWire(archetype, members, wanted);
  for (const member of members) checkDefault(member, wire);
  const inherited = <Key extends keyof ArchetypeOptions>(key: Key): ArchetypeOptions[Key] | undefined =>
    lineageOf(archetype).find(({ options }) => options[key] !== undefined)?.options[key];
  const isStatic = inherited('static') ?? false;
  const replicatedShapes = [...shapes.keys()].filter((shape) => shape.delivery).map((shape) => shape.name);
  return {
    name: archetype.name,
    archetype,
    shapes: new Set(shapes.keys()),
    members,
    memberOf: new Map(members.map((member) => [member.token, member])),
    wire,
    static: isStatic,
    tags: inherited('ownership') ?? [],
    // A permission is never inherited: a derived archetype may be far more powerful than its base.
    clientCreates: archetype.options.clientCreates ?? 0,
    description: archetype.delivery && {
      name: archetype.name,
      shapes: replicatedShapes.sort(),
      static: isStatic,
      fields: wire.map((plan) => plan.description),
    },
  };
}

function modelMessage(message: Message, archetypes: readonly ArchetypeModel[], overrides: Overrides): MessageModel {
  const { name, kind, options } = message;
  options.checkInCatalog?.(message, archetypes);
  for (const token of options.rewinds ?? []) {
    const known = archetypes.some(({ memberOf }) => memberOf.has(token));
    demand(known, 'notInCatalog', `${token.shape.name}.${token.name}`, `${name} rewinds it; add its shape`);
  }
  const replaced = overrides.codecs.get(message);
  const description: MessageDescription = {
    name,
    kind,
    fields: record({ ...message.payload.codecs, ...replaced?.fields }).spec,
    reply: record({ ...message.reply.codecs, ...replaced?.reply }).spec,
    unreliable: options.delivery === 'unreliable',
    owns: options.owns,
    timed: (options.rewinds?.length ?? 0) > 0,
    stepRate: kind === 'input' ? options.rate : undefined,
    bodies: options.bodies?.spec,
    fieldOptions: describeOptions(name, message.payload, replaced?.fields),
    replyOptions: describeOptions(name, message.reply, replaced?.reply),
  };
  return { name, message, description };
}

export interface GameModel {
  readonly declarations: ReadonlySet<Declaration>;
  readonly archetypes: readonly ArchetypeModel[];
  readonly messages: readonly MessageModel[];
}

export function modelGame(entries: Readonly<Record<string, Declaration>>, overrides: Overrides): GameModel {
  const all = gather(entries);
  const mixins = all.filter((each): each is Mixin => each.kind === 'mixin');
  const archetypes = all.flatMap((each) => (each.kind === 'archetype' ? modelArchetype(each, mixins, overrides) : []));
  for (const each of all)
    for (const { what } of ('payload' in each && each.options.makes) || [])
      demand(all.includes(what as Declaration), 'notInCatalog', what.name, `${each.name} makes it; add it`);
  const messages = all.flatMap((each) => ('payload' in each ? modelMessage(each, archetypes, overrides) : []));
  return { declarations: new Set(all), archetypes, messages };
}
