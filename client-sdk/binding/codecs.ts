// A bound codec has the server's bytes and this client's values, so nothing that uses it knows of two catalogs.
import { type Codec, type CodecSpec, defineCodec, type Members, sameValue } from '../../src/codec/codec.ts';
import { record } from '../../src/codec/composites.ts';
import { codecFromSpec, codec as codecs } from '../../src/codec/index.ts';
import { unionOf, variantsOf } from '../../src/codec/union.ts';
import { Refusal } from '../../src/protocol/refusal.ts';
import type { MessageDescription } from '../../src/shape/description.ts';
import { defaultFromText } from '../../src/shape/message-defaults.ts';
import { membersOfMessage, membersOfStruct, pairUp, type StructMember } from '../../src/shape/pairing.ts';

/** What this client would send, and the server's catalog has no place for. */
export class Unhandled extends Refusal {
  constructor(message: string, cause?: unknown) {
    super('unhandled', message);
    this.cause = cause;
  }
}

/** Throws any other error again. */
export function asUnhandled(error: unknown): Unhandled {
  if (error instanceof Unhandled) return error;
  throw error;
}

/** One end's struct, and how to make it from the other end's. */
function sideOf(members: readonly StructMember[], shared: ReadonlyMap<StructMember, [other: string, Codec]>) {
  const plans = members.map((member) => {
    const [source, codec = codecFromSpec(member.codec, 1)] = shared.get(member) ?? [];
    const fallback = (): unknown => (member.default === undefined ? codec.is.initial : defaultFromText(member.default));
    return { name: member.name, codec, source, fallback };
  });
  return {
    is: record(Object.fromEntries(plans.map(({ name, codec }) => [name, codec]))).is,
    from: (other: unknown): Members =>
      Object.freeze(
        Object.fromEntries(
          plans.map(({ name, source, fallback }) => [name, source ? (other as Members)[source] : fallback()]),
        ),
      ),
  };
}

function mergeStructs(spec: CodecSpec, ours: readonly StructMember[], theirs: readonly StructMember[]): Codec {
  const shared = new Map<StructMember, [string, Codec]>();
  for (const [member, sent] of pairUp(ours, theirs)) {
    const codec = merge(member.codec, sent.codec);
    shared.set(member, [sent.name, codec]).set(sent, [member.name, codec]);
  }
  const [shown, wire] = [sideOf(ours, shared), sideOf(theirs, shared)];
  return defineCodec(spec, {
    ...shown.is,
    maxBytes: wire.is.maxBytes,
    read: (reader, context) => shown.from(wire.is.read(reader, context)),
    write: (writer, stored, context) => wire.is.write(writer, wire.from(stored), context),
  });
}

/** A variant that only the server has reads as the server has it, like an enum's name. */
function mergeUnions(ours: CodecSpec, theirs: CodecSpec): Codec {
  const variants = variantsOf(ours);
  const merged = [...variantsOf(theirs)].map(([name, sent]) => {
    const own = variants.get(name) ?? sent;
    return [name, mergeStructs(own, membersOfStruct(own), membersOfStruct(sent))] as const;
  });
  return unionOf(theirs[1] as string, new Map(merged));
}

function merge(ours: CodecSpec, theirs: CodecSpec): Codec {
  const [kind, inner, min, max] = theirs;
  // Every reference has the same bytes, and this client knows the shape by its own name.
  if (sameValue(ours, theirs) || kind === 'entityRef') return codecFromSpec(ours, 1);
  if (kind === 'struct') return mergeStructs(ours, membersOfStruct(ours), membersOfStruct(theirs));
  if (kind === 'union') return mergeUnions(ours, theirs);
  const part = (): Codec => merge(ours[1] as CodecSpec, inner as CodecSpec);
  if (kind === 'list') return codecs.list(part(), min as number, max as number);
  return kind === 'optional' || kind === 'nullable' ? codecs[kind](part()) : codecFromSpec(theirs, 1);
}

/** A value that only the server's codec turns down is no mistake of the game's. */
function refusing(merged: Codec, ours: Codec): Codec {
  return defineCodec(merged.spec, {
    ...merged.is,
    store(value, where, context) {
      try {
        return merged.is.store(value, where, context);
      } catch (error) {
        ours.is.store(value, where, context);
        throw new Unhandled(`on this server ${(error as Error).message}`, error);
      }
    },
  });
}

export function bindCodec(ours: CodecSpec, theirs: Codec): Codec {
  return sameValue(ours, theirs.spec) ? theirs : refusing(merge(ours, theirs.spec), codecFromSpec(ours, 1));
}

export function bindPayload(part: 'fields' | 'reply', ours: MessageDescription, theirs: MessageDescription): Codec {
  const own = codecFromSpec(ours[part]);
  if (sameValue(ours[part], theirs[part])) return own;
  return refusing(mergeStructs(ours[part], membersOfMessage(ours, part), membersOfMessage(theirs, part)), own);
}
