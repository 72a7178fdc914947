import { loadValue } from '../../src/codec/codec.ts';
import { DeclarationError } from '../../src/codec/errors.ts';
import type { Member } from '../../src/shape/members.ts';
import type { FieldToken, Shape } from '../../src/shape/shapes.ts';
import { netIdOf } from '../../src/wire/net-id.ts';
import type { Copy, Kind } from './copy.ts';
import type { Replica } from './replica.ts';

/** What every client handle inherits. Each archetype's fields are added as plain accessors, with no compiled code. */
export class ClientHandle {
  [field: string]: unknown;
  declare readonly $copy: Copy;
  declare readonly $replica: Replica;

  constructor(copy: Copy) {
    this.$copy = copy;
  }

  get netId(): number {
    return netIdOf(this.$copy.slot, this.$copy.generation);
  }

  get exists(): boolean {
    return this.$copy.alive;
  }

  get archetype(): { readonly name: string } {
    return this.$copy.kind.model?.archetype ?? { name: this.$copy.kind.name };
  }

  get owner(): ClientHandle | null {
    return this.$replica.entityOf(liveCopy(this).ownerId);
  }

  get isMine(): boolean {
    return liveCopy(this).mine;
  }

  is(shape: Shape | string): boolean {
    return this.$copy.kind.shapes.has(nameOf(shape));
  }

  override(field: FieldToken | string, value: unknown): boolean {
    return this.$replica.host.override(liveCopy(this), field, value);
  }

  toJSON(): Record<string, unknown> {
    const json: Record<string, unknown> = { netId: this.netId };
    if (!this.exists) return json;
    for (const field of this.$copy.kind.layout?.fields ?? [])
      json[field.name] = this.$replica.plainValue(this.$copy, field);
    return { ...json, ...this.$copy.locals };
  }
}

export const nameOf = (shape: Shape | string): string => (typeof shape === 'string' ? shape : shape.name);

export function liveCopy(entity: unknown): Copy {
  const copy = (entity as ClientHandle | null)?.$copy;
  if (!copy) throw new TypeError('Expected an entity');
  if (copy.alive) return copy;
  throw new ReferenceError(`This ${copy.kind.name} was deleted or is out of view; check \`exists\` before using it`);
}

function localAccessor(replica: Replica, { name, where, definition }: Member): PropertyDescriptor {
  const { codec, initial, bigint } = definition;
  const checked = (value: unknown): unknown =>
    codec && !bigint ? codec.is.store(value, where, replica.context) : value;
  // A local vector is written one axis at a time, as on the server.
  const stored = (value: unknown): unknown => (codec?.is.axes ? { ...(checked(value) as object) } : checked(value));
  const first = (): unknown => {
    if (!codec) return typeof initial === 'function' ? initial() : (initial ?? null);
    return initial === undefined && bigint
      ? 0n
      : stored(initial ?? loadValue(codec, codec.is.initial, replica.entityOf));
  };
  return {
    get(this: ClientHandle): unknown {
      const locals = (liveCopy(this).locals ??= {});
      if (!(name in locals)) locals[name] = first();
      return codec ? loadValue(codec, locals[name], replica.entityOf) : locals[name];
    },
    set(this: ClientHandle, value: unknown): void {
      const copy = liveCopy(this);
      (copy.locals ??= {})[name] = stored(value);
      if (copy.rosterPlace >= 0) replica.announceChange(copy, [name]);
    },
  };
}

export function handleMaker(replica: Replica, kind: Kind): Kind['makeHandle'] {
  class Handle extends ClientHandle {}
  const { prototype } = Handle;
  Object.defineProperty(Handle, 'name', { value: kind.name });
  Object.defineProperty(prototype, '$replica', { value: replica });
  for (const field of kind.layout?.fields ?? []) {
    Object.defineProperty(prototype, field.name, {
      get(this: ClientHandle): unknown {
        return replica.read(liveCopy(this), field);
      },
      set(): never {
        const advice = 'a client cannot assign it; use override(), a mapping, or a message to the server';
        throw new DeclarationError('clientAssignment', `${field.description.shape}.${field.name}`, advice);
      },
    });
  }
  for (const member of kind.model?.members ?? []) {
    if (!member.replicated && !member.definition.collection && member.definition.kind !== 'computed') {
      Object.defineProperty(prototype, member.name, localAccessor(replica, member));
    }
  }
  return (copy) => new Handle(copy);
}
