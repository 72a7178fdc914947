import { turnOf } from '../codec/blend.ts';
import { type Codec, type CodecSpec, sameValue } from '../codec/codec.ts';
import { codecFromSpec } from '../codec/index.ts';
import { variantsOf } from '../codec/union.ts';
import { type CatalogDescription, type FieldDescription, isWritable, type MessageDescription } from './description.ts';
import {
  archetypesOf,
  membersOfMessage,
  membersOfStruct,
  type Named,
  pairUp,
  type StructMember,
  shapeNamed,
  shareAName,
} from './pairing.ts';
import { isPrivate } from './projection.ts';

// The one statement of which clients can play. docs/versions.md has it as a table.

const ALIKE: Record<string, string> = { interned: 'str', bytes: 'blob', tickLo: 'number' };

/** Codecs of one kind give values of one type, however wide or fine they are. */
export function kindOf({ kind, spec, is: { lane, axes, choices } }: Codec): string {
  if (kind === 'union') return `${kind} ${spec[1]}`;
  return axes ? `${axes}` : lane && !choices ? 'number' : (ALIKE[kind] ?? kind);
}

/** The names and kinds of value in a codec. */
function outlineOf(spec: CodecSpec): string {
  if (spec[0] === 'struct')
    return `{${membersOfStruct(spec)
      .map(({ name, codec }) => `${name}: ${outlineOf(codec)}`)
      .join(', ')}}`;
  return spec[0] === 'list' ? `[${outlineOf(spec[1] as CodecSpec)}]` : kindOf(codecFromSpec(spec, 1));
}

function holderOf({ collection }: FieldDescription): string {
  return collection ? (collection.key ? 'a dictionary' : 'a list') : 'a single value';
}

function writersOf(field: FieldDescription, isStatic: boolean): string {
  if (field.derived) return 'computed';
  const isFixed = field.propagates !== 'serverAuthoritative' && !isWritable(field, isStatic);
  return `${field.propagates}${isFixed ? ' and sent once' : ''}`;
}

/** What a client does with a value: reads it, sends it in a message, or writes it over the server's. */
type Use = 'reads' | 'sends' | 'writes';

class Comparison {
  readonly conflicts: string[] = [];
  private readonly client: CatalogDescription;
  private readonly server: CatalogDescription;

  constructor(client: CatalogDescription, server: CatalogDescription) {
    this.client = client;
    this.server = server;
    for (const [ours, theirs] of this.pairs('', archetypesOf(client), archetypesOf(server))) {
      for (const [field, sent] of this.pairs(`${ours.name}.`, ours.fields, theirs.fields)) {
        const where = `${ours.name}.${field.name}`;
        this.same(where, writersOf(field, ours.static), writersOf(sent, theirs.static));
        this.field(where, field, sent, isWritable(sent, theirs.static) ? 'writes' : 'reads');
      }
    }
    const messages = pairUp(client.messages, server.messages);
    for (const ours of client.messages) {
      const theirs = messages.get(ours);
      if (theirs) this.message(ours, theirs);
      else if (ours.kind === 'input') this.conflicts.push(`The input ${ours.name} is only on the client`);
    }
  }

  /** A name that was given up and then taken again could mean either. */
  private pairs<Each extends Named>(where: string, ours: readonly Each[], theirs: readonly Each[]): Map<Each, Each> {
    const pairs = pairUp(ours, theirs);
    const partnerOf = new Map<Each, Each>([...pairs, ...[...pairs].map(([a, b]) => [b, a] as const)]);
    const hasNamesake = (each: Each): boolean => partnerOf.get(each)?.name === each.name;
    const findReuse = (side: readonly Each[], otherSide: readonly Each[]): void => {
      for (const renamed of side) {
        const { name, formerNames } = renamed;
        const partner = partnerOf.get(renamed);
        for (const former of otherSide.filter((each) => each !== partner && formerNames?.includes(each.name))) {
          const rename = `${where}${former.name} was renamed to ${name}`;
          if (!partner && hasNamesake(former)) this.conflicts.push(`${rename}, and its name is in use again`);
          else if (hasNamesake(renamed) && !partner?.formerNames?.includes(former.name))
            this.conflicts.push(`${rename}, a name that was in use before`);
        }
      }
    };
    findReuse(ours, theirs);
    findReuse(theirs, ours);
    return pairs;
  }

  private differs(where: string, ours: unknown, theirs: unknown): void {
    this.conflicts.push(`${where} is ${ours} on the client and ${theirs} on the server`);
  }

  private same(where: string, ours: unknown, theirs: unknown): boolean {
    if (ours !== theirs) this.differs(where, ours, theirs);
    return ours === theirs;
  }

  private field(where: string, ours: FieldDescription, theirs: FieldDescription, use: Use): void {
    // The client's type would have no `undefined` for the entities of others.
    if (isPrivate(theirs.audience) && !isPrivate(ours.audience))
      this.differs(where, `for ${ours.audience}`, `for ${theirs.audience}`);
    if (!this.same(where, holderOf(ours), holderOf(theirs))) return;
    if (ours.collection?.key)
      this.value(`A key of ${where}`, ours.collection.key, theirs.collection?.key as CodecSpec, use);
    this.value(where, ours.codec, theirs.codec, use);
  }

  private value(where: string, ourSpec: CodecSpec, theirSpec: CodecSpec, use: Use): void {
    const [ours, theirs] = [codecFromSpec(ourSpec, 1), codecFromSpec(theirSpec, 1)];
    const [ourTurn, theirTurn] = [turnOf(ours), turnOf(theirs)];
    if (
      kindOf(ours) !== kindOf(theirs) ||
      (ourTurn && theirTurn && ourTurn !== theirTurn) ||
      !this.referAlike(ours, theirs)
    ) {
      this.differs(where, ours, theirs);
    } else if (ours.kind === 'struct') {
      this.struct(where, membersOfStruct(ourSpec), membersOfStruct(theirSpec), use);
    } else if (ours.kind === 'union') {
      const sent = variantsOf(theirSpec);
      for (const [name, variant] of variantsOf(ourSpec)) {
        const other = sent.get(name);
        if (other) this.struct(`${where}.${name}`, membersOfStruct(variant), membersOfStruct(other), use);
      }
    } else if (ours.is.parts) {
      this.value(where, ourSpec[1] as CodecSpec, theirSpec[1] as CodecSpec, use);
    }
  }

  private referAlike({ kind, spec: [, ours] }: Codec, { spec: [, theirs] }: Codec): boolean {
    if (kind !== 'entityRef' || !ours || !theirs) return true;
    return shareAName(shapeNamed(this.client, ours as string), shapeNamed(this.server, theirs as string));
  }

  private struct(where: string, ours: StructMember[], theirs: StructMember[], use: Use): void {
    const pairs = this.pairs(`${where}.`, ours, theirs);
    for (const [member, sent] of pairs) this.value(`${where}.${member.name}`, member.codec, sent.codec, use);
    const known = new Set(pairs.values());
    for (const member of theirs) {
      const mayBeLeftOut = member.default !== undefined || member.codec[0] === 'optional';
      if (known.has(member) || use === 'reads' || (use === 'sends' && mayBeLeftOut)) continue;
      const harm = use === 'sends' ? 'has no default' : `the client would erase it by writing ${where}`;
      this.conflicts.push(`${where}.${member.name} is only on the server, and ${harm}`);
    }
  }

  private message(ours: MessageDescription, theirs: MessageDescription): void {
    const { name, kind } = ours;
    if (!this.same(name, `of the kind ${kind}`, `of the kind ${theirs.kind}`)) return;
    const [fields, theirFields] = [ours, theirs].map((each) => membersOfMessage(each, 'fields'));
    const [reply, theirReply] = [ours, theirs].map((each) => membersOfMessage(each, 'reply'));
    this.struct(kind === 'input' ? name : `${name}.reply`, reply, theirReply, 'reads');
    if (kind !== 'input') {
      this.struct(name, fields, theirFields, kind === 'event' ? 'reads' : 'sends');
      return;
    }
    // Each end runs its own step function, so both must give it the same things.
    const where = `The input ${name}`;
    const predicting = (members: StructMember[]): string => `for ${members.map((member) => member.name).join(', ')}`;
    this.same(where, `${ours.stepRate} steps a second`, `${theirs.stepRate} steps a second`);
    const [bodies, theirBodies] = [ours, theirs].map((each) => (each.bodies ? outlineOf(each.bodies) : 'absent'));
    this.same(`The physics of ${name}`, bodies, theirBodies);
    if (!sameValue(ours.fields, theirs.fields))
      this.differs(where, codecFromSpec(ours.fields), codecFromSpec(theirs.fields));
    if (pairUp(reply, theirReply).size < Math.max(reply.length, theirReply.length))
      this.differs(where, predicting(reply), predicting(theirReply));
  }
}

/** One line for each reason why a client cannot play on a server. With none, it can. */
export function conflictsOf(client: CatalogDescription, server: CatalogDescription): string[] {
  if (client.protocol !== server.protocol)
    return [`Shapewire's wire is version ${client.protocol} on the client and ${server.protocol} on the server`];
  return new Comparison(client, server).conflicts;
}
