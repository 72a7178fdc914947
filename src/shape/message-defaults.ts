import { type Codec, NO_ROOM } from '../codec/codec.ts';
import { byName } from '../codec/composites.ts';
import { DeclarationError, ValueError } from '../codec/errors.ts';
import type { MessageDescription } from './description.ts';
import type { Payload } from './messages.ts';
import { type Schema, validate } from './schema.ts';

// A message field's default goes into the catalog as JSON text. JSON has no bytes and no undefined, so those are tagged.

function tagged(_key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw new ValueError('a number is not finite');
  return value instanceof Uint8Array ? { $: [...value] } : value === undefined ? { $: null } : value;
}

/** The default in stored form. */
export const defaultFromText = (text: string): unknown =>
  JSON.parse(text, (_, value) => (value?.$ === undefined ? value : value.$ ? new Uint8Array(value.$) : undefined));

function defaultToText(where: string, initial: unknown, codec: Codec, schema: Schema | undefined): string {
  try {
    const issues = schema && validate(schema, initial).issues;
    if (issues) throw new ValueError(issues[0]?.message);
    return JSON.stringify(codec.is.store(initial, 'the field', NO_ROOM), tagged);
  } catch (error) {
    throw new DeclarationError('badDefault', where, `its default does not fit: ${(error as Error).message}`);
  }
}

export function describeOptions(
  message: string,
  { codecs, schemas, definitions }: Payload,
  recoded: Record<string, Codec> = {},
): MessageDescription['fieldOptions'] {
  const fields = Object.entries(definitions).map(([name, definition]) => ({ name, ...definition }));
  const described = fields.sort(byName).map(({ name, initial, formerNames }) => {
    const [codec, schema] = [recoded[name] ?? codecs[name], new Map(schemas).get(name)];
    const text = initial === undefined ? undefined : defaultToText(`${message}.${name}`, initial, codec, schema);
    return [name, { formerNames, default: text }];
  });
  return described.length > 0 ? Object.fromEntries(described) : undefined;
}
