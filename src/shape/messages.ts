import { type Codec, type CodecTrait, type Frozen, isCodec, someCodec } from '../codec/codec.ts';
import { typed } from '../codec/typed.ts';
import { isVelocity } from '../codec/vectors.ts';
import { demand, demandKnownOptions, demandName } from './check-shape.ts';
import { definitionOf, type Field, type FieldDefinition } from './field.ts';
import type { MessageRules } from './mistakes.ts';
import { defaultCodecOf, isSchema, type Schema } from './schema.ts';
import type { Delivery, FieldToken } from './shapes.ts';

/** A codec, a zod schema (which takes its type's default codec), or both as `field(codec).check(schema)`. */
export type MessageField =
  Codec | Schema | Pick<Field<unknown, undefined, CodecTrait>, '~value' | '~seen' | '~facts' | 'definition'>;
export type MessageFields = Readonly<Record<string, MessageField>>;

type Sendable<Declared> = Declared & NoInfer<MessageRules<Declared>>;

/** An archetype or an event that a client may show ahead of the room, as `predicted()` gives it. */
export interface Predicted {
  readonly what: { readonly kind: string; readonly name: string };
  readonly move: ((entity: never, seconds: number) => unknown) | undefined;
}

interface FromClientOptions<Declared> {
  readonly fields?: Sendable<Declared>;
  /** How many a client may send each second. The room's `limits.messageRate` by default. */
  readonly rate?: number;
  /** How many it may send at once. Twice the rate by default. */
  readonly burst?: number;
  /** The roles that may send it. By default, everyone who is not a spectator. */
  readonly roles?: readonly string[];
  /** An `entityRef` field whose entity the sender must own. */
  readonly owns?: NoInfer<keyof Declared & string>;
  /** Fields that the handler may read as the sender saw them, through `asSeen`. */
  readonly rewinds?: readonly FieldToken[];
  /** What the handler may `spawn` and `emit`, and its sender may show meanwhile. */
  readonly makes?: readonly Predicted[];
}

export interface CommandOptions<Declared = MessageFields> extends FromClientOptions<Declared> {
  /** Runs only each client's latest in a tick. */
  readonly coalesce?: 'latest';
}
export interface RpcOptions<Declared = MessageFields, Reply = MessageFields> extends FromClientOptions<Declared> {
  readonly reply?: Sendable<Reply>;
  /** Its answer waits until what its handler wrote has been saved. */
  readonly durable?: boolean;
}
export interface EventOptions<Declared = MessageFields> {
  readonly fields?: Sendable<Declared>;
  readonly delivery?: Delivery;
}

type ValueOfField<Of, Side extends 'input' | 'output'> = Of extends { '~value': infer Value }
  ? Frozen<Value>
  : Of extends Schema
    ? NonNullable<Of['~standard']['types']>[Side] | (Of extends { _zod: { optout: 'optional' } } ? undefined : never)
    : never;
type IfOptional<Of, Then, Else> = undefined extends ValueOfField<Of, 'input'> ? Then : Else;

/** A payload as its sender gives it. */
export type Given<Declared> = {
  -readonly [Key in keyof Declared as IfOptional<Declared[Key], never, Key>]: ValueOfField<Declared[Key], 'input'>;
} & {
  -readonly [Key in keyof Declared as IfOptional<Declared[Key], Key, never>]?: ValueOfField<Declared[Key], 'input'>;
};
/** A payload as its receiver gets it. */
export type Received<Declared> = { -readonly [Key in keyof Declared]: ValueOfField<Declared[Key], 'output'> } & {};

/** What the rest of a catalog needs of an input's options. input.ts has them all. */
interface InputParts {
  readonly predicts?: readonly FieldToken[];
  readonly reads?: readonly FieldToken[];
  readonly bodies?: Codec;
  checkInCatalog?(input: Message, archetypes: readonly object[]): void;
}

export interface Payload {
  readonly codecs: Readonly<Record<string, Codec>>;
  readonly schemas: readonly (readonly [name: string, schema: Schema])[];
  readonly definitions: Readonly<Record<string, Pick<FieldDefinition, 'initial' | 'formerNames'>>>;
}

export interface Message<
  Kind extends string = 'command' | 'rpc' | 'event' | 'input',
  Declared = unknown,
  Reply = unknown,
> {
  readonly kind: Kind;
  readonly name: string;
  /** @internal */
  readonly options: CommandOptions & RpcOptions & EventOptions & InputParts;
  /** @internal */
  readonly payload: Payload;
  /** @internal */
  readonly reply: Payload;
  /** Never set: these carry types. */
  readonly '~fields': Declared;
  readonly '~reply': Reply;
}

export function demandMessageCodec(codec: Codec, where: string): void {
  const advice = 'a velocity codec is sized by its motion; use codec.vec2 or codec.vec3 here';
  demand(!someCodec(codec, isVelocity), 'unsendable', where, advice);
}

function payloadOf(kind: Message['kind'], name: string, fields: MessageFields = {}): Payload {
  const definitions: Record<string, Payload['definitions'][string]> = {};
  const codecs: Record<string, Codec> = {};
  const schemas: [string, Schema][] = [];
  for (const [key, declared] of Object.entries(fields)) {
    const where = `${name}.${key}`;
    demandName(key, where);
    const definition: FieldDefinition | undefined = isSchema(declared)
      ? { kind: 'stored', codec: defaultCodecOf(declared, where), schema: declared }
      : definitionOf(declared);
    const { kind: _, codec, schema, initial, formerNames, ...rest } = definition ?? {};
    const advice = 'a message field is a codec or a zod schema; for several values use codec.list';
    demand(isCodec(codec) && !('collection' in rest), 'unsendable', where, advice);
    demand(
      Object.keys(rest).length === 0,
      'projectionOnMessage',
      where,
      'remove every option but check(), default() and renamedFrom()',
    );
    const evolves = initial !== undefined || formerNames;
    demand(
      !formerNames || kind !== 'input',
      'projectionOnMessage',
      where,
      'an input is the same on both ends; keep only check() and default()',
    );
    for (const former of formerNames ?? []) demandName(former, `${where}.renamedFrom`);
    if (evolves) definitions[key] = { initial, formerNames };
    demandMessageCodec(codec, where);
    codecs[key] = codec;
    demand(!schema || isSchema(schema), 'badOption', where, 'check() takes a zod schema');
    if (schema) schemas.push([key, schema]);
  }
  return { codecs, schemas, definitions };
}

const predictedPayload = (tokens: readonly FieldToken[]): Payload => ({
  codecs: Object.fromEntries(tokens.map(({ name, definition }) => [name, definition.codec as Codec])),
  schemas: [],
  definitions: Object.fromEntries(
    tokens.flatMap(({ name, definition: { formerNames } }) => (formerNames ? [[name, { formerNames }]] : [])),
  ),
});

/** Whether it is the token of a field that has a codec, and is no collection or bigint. */
export const isSingleValue = (token: FieldToken): unknown =>
  token?.definition?.codec && !token.definition.collection && !token.definition.bigint;

const FROM_CLIENT = ['fields', 'rate', 'burst', 'roles', 'owns', 'rewinds', 'makes'];

/** The options inherit from `own`, so that a copy of them has only what the game gave. */
export function declare<Declared>(
  kind: Message['kind'],
  name: string,
  given: object,
  known: readonly string[],
  own?: object,
): Declared {
  const options = Object.freeze({ __proto__: own, ...given }) as Message['options'];
  demandName(name, String(name));
  demandKnownOptions(options, known, name);
  const {
    rate = 1,
    burst = 1,
    roles = ['any'],
    coalesce = 'latest',
    delivery = 'reliable',
    owns,
    rewinds = [],
    makes = [],
  } = options;
  demand(rate > 0 && burst >= 1, 'badOption', name, 'rate must be above zero, and burst at least 1');
  demand(
    Array.isArray(roles) && roles.length > 0 && roles.every((role) => typeof role === 'string'),
    'badOption',
    name,
    'roles is a list of at least one role',
  );
  demand(
    !('durable' in options) || typeof options.durable === 'boolean',
    'badOption',
    name,
    'durable is true or false',
  );
  const listed = Array.isArray(makes) && makes.every((each) => each?.what && !options.coalesce);
  demand(listed, 'badOption', name, 'makes is a list of predicted(…), and does not go with coalesce');
  demand(coalesce === 'latest', 'badOption', name, `coalesce can only be 'latest'`);
  demand(['reliable', 'unreliable'].includes(delivery), 'badOption', name, `delivery is 'reliable' or 'unreliable'`);
  for (const token of [
    ...rewinds.filter((each) => each?.definition?.kind !== 'computed'),
    ...(options.predicts ?? []),
    ...(options.reads ?? []),
  ]) {
    demand(
      isSingleValue(token),
      'badOption',
      name,
      'name fields by their tokens, as Shape.field.name, and no collection or bigint',
    );
  }
  const payload = payloadOf(kind, name, options.fields);
  const namesEntity = owns === undefined || payload.codecs[owns]?.kind === 'entityRef';
  demand(namesEntity, 'badOption', `${name}.${owns}`, 'owns must name a codec.entityRef field of this message');
  const reply = options.predicts ? predictedPayload(options.predicts) : payloadOf(kind, name, options.reply);
  return typed(Object.freeze({ kind, name, options, payload, reply }));
}

type None = Record<never, never>;

/** From a client, with no answer unless it is refused. */
export function command<const Declared extends MessageFields = None>(
  name: string,
  options: CommandOptions<Declared> = {},
): Message<'command', Declared, None> {
  return declare('command', name, options, [...FROM_CLIENT, 'coalesce']);
}

/** From a client, answered with a reply or a refusal. */
export function rpc<const Declared extends MessageFields = None, const Reply extends MessageFields = None>(
  name: string,
  options: RpcOptions<Declared, Reply> = {},
): Message<'rpc', Declared, Reply> {
  return declare('rpc', name, options, [...FROM_CLIENT, 'reply', 'durable']);
}

/** From the server to some or all clients. */
export function event<const Declared extends MessageFields = None>(
  name: string,
  options: EventOptions<Declared> = {},
): Message<'event', Declared, None> {
  return declare('event', name, options, ['fields', 'delivery']);
}
