import { type Codec, isCodec } from '../codec/codec.ts';
import { typed } from '../codec/typed.ts';
import { ProjectionBuilder } from './builder.ts';
import type { CheckedEntries } from './catalog-mistakes.ts';
import { demand, demandKnownOptions, formerNamesOf } from './check-shape.ts';
import type { AndOthers, Index, ShapesOf } from './composition.ts';
import { type CatalogDescription, HIGHEST_VERSION, hashOf, PROTOCOL_VERSION } from './description.ts';
import { demandMessageCodec, type Message, type Payload } from './messages.ts';
import { type Declaration, type GameModel, modelGame, type Overrides } from './model.ts';
import type { Archetype } from './shapes.ts';
import type { Shortened } from './shortened.ts';
import type { DeclaredMembers } from './types.ts';
import { sameKindOfValue } from './wire-plan.ts';

/** What every catalog is, whatever it holds. */
export interface Game {
  /** Everything on the wire, in a canonical order. */
  readonly description: CatalogDescription;
  /** The description as the JSON that is hashed and sent. */
  readonly text: string;
  readonly hash: string;
  /** The number that the game gave it, or 0. */
  readonly version: number;
  /** @internal */
  readonly model: GameModel;
  /** Never set: these carry types. */
  readonly '~shapes': unknown;
  '~projections'(projections: never): void;
}

/** Any game whose catalog has these entries' shapes, their mixins with no prefix. It is what a package is written for. */
export interface GameWith<Entries> extends Game {
  readonly '~shapes': ShapesOf<Entries> & AndOthers;
  readonly '~prefixed': {
    readonly [Name in Exclude<keyof ShapesOf<Entries>, Index<ShapesOf<Entries>>['prefixed']>]?: 'with no prefix';
  } & object;
}

export interface CatalogOptions {
  /** A whole number that the game raises with its releases, for a room's `lowestVersion`. 0 by default. */
  readonly version?: number;
}

type Recoding<Declared> = { readonly [Key in keyof Declared]?: Codec };

function checkRecoding(message: Message, payload: Payload, codecs: Recoding<Payload['codecs']> = {}): void {
  for (const [key, codec] of Object.entries(codecs)) {
    const where = `${message.name}.${key}`;
    const declared = payload.codecs[key];
    demand(isCodec(declared), 'badInput', where, 'the message has no such field');
    demand(isCodec(codec) && sameKindOfValue(declared, codec), 'codecMismatch', where, `it is declared as ${declared}`);
    demandMessageCodec(codec, where);
  }
}

function checkReferences({ archetypes, messages }: GameModel): void {
  const sent = new Set(archetypes.flatMap(({ description }) => description?.shapes ?? []));
  const check = (where: string, codec: Codec): void => {
    const shape = codec.kind === 'entityRef' ? (codec.spec[1] as string | undefined) : undefined;
    demand(
      !shape || sent.has(shape),
      'notInCatalog',
      where,
      `it refers to ${shape}; add a replicated shape of that name`,
    );
    for (const part of codec.is.parts ?? []) check(where, part);
  };
  for (const { name, wire } of archetypes) for (const plan of wire) check(`${name}.${plan.name}`, plan.codec);
  for (const { name, message } of messages) {
    for (const [key, codec] of [message.payload, message.reply].flatMap(({ codecs }) => Object.entries(codecs)))
      check(`${name}.${key}`, codec);
  }
}

function formerShapeNames({ declarations }: GameModel): CatalogDescription['formerNames'] {
  const renamed = [...declarations].flatMap((each) =>
    'delivery' in each && each.delivery && formerNamesOf(each).length > 0 ? [[each.name, formerNamesOf(each)]] : [],
  );
  return renamed.length > 0 ? Object.fromEntries(renamed) : undefined;
}

export class Catalog<Entries = unknown, Projections = never> implements Game {
  declare readonly '~shapes': ShapesOf<Entries>;
  declare readonly '~prefixed': { readonly [Name in Index<ShapesOf<Entries>>['prefixed']]: 'under a prefix' };
  /** A method, so that catalogs that differ only in what they send are assignable both ways. */
  declare readonly '~projections': { of(projections: Projections): void }['of'];
  readonly description: CatalogDescription;
  readonly text: string;
  readonly hash: string;
  readonly version: number;
  /** @internal */
  readonly model: GameModel;
  readonly #entries: Readonly<Record<string, Declaration>>;
  readonly #overrides: Overrides;

  /** @internal */
  constructor(entries: Readonly<Record<string, Declaration>>, overrides: Overrides, version: number) {
    this.version = version;
    this.#entries = entries;
    this.#overrides = overrides;
    this.model = modelGame(entries, overrides);
    this.text = JSON.stringify({
      protocol: PROTOCOL_VERSION,
      version: version || undefined,
      archetypes: this.model.archetypes.flatMap((archetype) => archetype.description ?? []),
      messages: this.model.messages.map((message) => message.description),
      formerNames: formerShapeNames(this.model),
    });
    this.description = JSON.parse(this.text);
    checkReferences(this.model);
    this.hash = hashOf(this.text);
  }

  /** A catalog in which `build` replaces the whole of this archetype's inline projection, in derived ones too. */
  project<Of extends Archetype, Seen>(
    archetype: Of,
    build: (builder: ProjectionBuilder<DeclaredMembers<ShapesOf<Entries>, Of>>) => { readonly '~seen': Seen },
  ): Shortened<Catalog<Entries, Exclude<Projections, { of: Of['name'] }> | { of: Of['name']; seen: Seen }>> {
    demandInCatalog(this, archetype);
    demand(archetype.delivery, 'localProjection', archetype.name, 'it is local; replicate it to project it');
    const built = build(new ProjectionBuilder());
    demand(built instanceof ProjectionBuilder, 'badOption', archetype.name, 'return the builder from the function');
    const projections = new Map(this.#overrides.projections).set(archetype, built.projections);
    return new Catalog(this.#entries, { ...this.#overrides, projections }, this.version);
  }

  /** A catalog in which these fields of a message, and of its reply, travel in other codecs. */
  recode<Of extends Message<'command' | 'rpc' | 'event' | 'input'>>(
    message: Of,
    fields: Recoding<Of['~fields']>,
    reply?: Recoding<Of['~reply']>,
  ): Shortened<Catalog<Entries, Projections>> {
    demandInCatalog(this, message);
    checkRecoding(message, message.payload, fields);
    demand(!reply || message.kind === 'rpc', 'badOption', message.name, 'only an rpc has a reply');
    checkRecoding(message, message.reply, reply);
    const earlier = this.#overrides.codecs.get(message);
    const merged = { fields: { ...earlier?.fields, ...fields }, reply: { ...earlier?.reply, ...reply } };
    const codecs = new Map(this.#overrides.codecs).set(message, typed(merged));
    return new Catalog(this.#entries, { ...this.#overrides, codecs }, this.version);
  }
}

export function demandInCatalog(game: Game, declaration: Declaration): void {
  demand(
    game.model.declarations.has(declaration),
    'notInCatalog',
    String(declaration?.name),
    'add it to catalog({ … })',
  );
}

/** Gathers a game's shapes and messages. Both ends import the result. */
export function catalog<const Entries extends Readonly<Record<string, Declaration>>>(
  entries: CheckedEntries<Entries>,
  options: CatalogOptions = {},
): Shortened<Catalog<Entries>> {
  const { version = 0 } = options;
  demandKnownOptions(options, ['version'], 'catalog');
  const isWhole = Number.isInteger(version) && version >= 0 && version <= HIGHEST_VERSION;
  demand(isWhole, 'badOption', 'catalog', `version is a whole number from 0 to ${HIGHEST_VERSION}`);
  return new Catalog({ ...(entries as Entries) }, { projections: new Map(), codecs: new Map() }, version);
}
