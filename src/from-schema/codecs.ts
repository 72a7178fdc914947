import { type Codec, defineCodec, type Members } from '../codec/codec.ts';
import { isIdentifier } from '../codec/composites.ts';
import { codec } from '../codec/index.ts';
import { defaultOf } from '../shape/defaults.ts';
import { fieldsOfAll, refusingExtras } from './members.ts';
import { familyOf, quantizedCodec, type SchemaClass, type SchemaField, type SchemaType } from './metadata.ts';
import type { Problems } from './problems.ts';

export const BAD_NAME = 'a name is a letter, then up to 63 letters, digits or underscores';

/** What a field reads as once it has been given undefined or null. */
export const emptyOf = (of: Codec): unknown => defaultOf({ kind: 'stored', codec: of });

/** Finds the codec for each kind of value. Where there is none it notes why, and returns undefined. */
export class Codecs {
  readonly text: Codec<string>;
  private readonly problems: Problems;

  constructor(maxTextBytes: number, problems: Problems) {
    this.text = codec.str(maxTextBytes);
    this.problems = problems;
  }

  /** For a type that is no collection. */
  of(type: SchemaType, where: string): Codec | undefined {
    if (typeof type === 'string') return this.primitive(type, where);
    if (typeof type === 'function') return this.struct(type, where);
    if (!('quantized' in type))
      return this.problems.add(where, `there is no "${Object.keys(type)[0]}" type; use listOf(), or entities`);
    return (
      quantizedCodec(type.quantized) ??
      this.problems.add(where, 'only radians, and degrees in up to 16 bits, wrap; scale it to codec.angle')
    );
  }

  /** A nested instance may always be absent. */
  ofField({ type, optional }: Pick<SchemaField, 'type' | 'optional'>, where: string): Codec | undefined {
    const found = this.of(type, where);
    return found && (optional || typeof type === 'function') ? codec.optional(found) : found;
  }

  checkModifiers({ tag, patchOnly, stream }: SchemaField, where: string): void {
    const { problems } = this;
    if (tag !== undefined)
      problems.add(where, 'who sees a view() field is up to code; use field(…).owner(), or a scope');
    if (patchOnly) problems.add(where, 'state reaches late joiners too; for a patchOnly value use an event');
    if (stream) problems.add(where, 'make each entry of a stream an entity, and give the room bytesPerSecond');
  }

  private primitive(type: string, where: string): Codec | undefined {
    const { bool, i8, i16, i32, u8, u16, u32, f32, f64 } = codec;
    const integers = { int8: i8, int16: i16, int32: i32, uint8: u8, uint16: u16, uint32: u32 };
    // Schema's 64-bit integers are JavaScript numbers, which f64 holds exactly.
    const floats = { float32: f32, float64: f64, number: f64, int64: f64, uint64: f64 };
    const known: Record<string, Codec | undefined> = { string: this.text, boolean: bool, ...integers, ...floats };
    return (
      known[type] ?? this.problems.add(where, `no ${type} reaches the wire; use field(codec.u32.saturate()).bigint()`)
    );
  }

  private struct(nested: SchemaClass, where: string): Codec | undefined {
    const { problems } = this;
    const declared = fieldsOfAll(familyOf(nested), where, problems);
    if (declared.length === 0) return problems.add(where, 'its class has no fields');
    const members: [string, Codec][] = [];
    for (const member of declared) {
      const path = `${where}.${member.name}`;
      this.checkModifiers(member, path);
      // Sending it with every change of its struct would show clients values that Schema kept from them.
      if (member.fullStateOnly) problems.add(path, 'a struct is sent whole, so no member of it is fullStateOnly');
      const found = isIdentifier(member.name)
        ? this.ofField({ type: member.type, optional: member.optional || member.isExtra }, path)
        : problems.add(path, BAD_NAME);
      if (found) members.push([member.name, found]);
    }
    return members.length === declared.length ? instanceCodec(members) : undefined;
  }
}

/** A struct that takes what Schema does: an instance, and members that are undefined or null. */
function instanceCodec(members: readonly [string, Codec][]): Codec {
  const { spec, is } = codec.struct(Object.fromEntries(members));
  const empties = members.map(([name, of]) => [name, emptyOf(of)] as const);
  const refuseExtras = refusingExtras(new Set(members.map(([name]) => name)));
  return defineCodec(spec, {
    ...is,
    store(value, where, context) {
      if (typeof value !== 'object' || value === null) return is.store(value, where, context);
      refuseExtras(value, where);
      const filled: Members = {};
      for (const [name, empty] of empties) filled[name] = (value as Members)[name] ?? empty;
      return is.store(filled, where, context);
    },
  });
}
