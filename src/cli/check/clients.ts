import { type Codec, type CodecSpec, sameValue, someCodec } from '../../codec/codec.ts';
import { codecFromSpec } from '../../codec/index.ts';
import { variantsOf } from '../../codec/union.ts';
import { conflictsOf, kindOf } from '../../shape/conflicts.ts';
import { type CatalogDescription, isWritable } from '../../shape/description.ts';
import { archetypesOf, membersOfMessage, type Named, pairUp } from '../../shape/pairing.ts';
import { domainOf, isWithin } from './domains.ts';
import type { Findings } from './findings.ts';
import { likelyRenames } from './renames.ts';

interface Coded extends Named {
  readonly codec: CodecSpec;
}

/** Those of its enums, and of its unions' variants. */
function namesIn({ kind, spec, is }: Codec): unknown[] {
  if (kind === 'enum') return [...(is.choices ?? [])];
  return [...(kind === 'union' ? variantsOf(spec).keys() : []), ...(is.parts ?? []).flatMap(namesIn)];
}

/** Whether a number, a text, some bytes or a list that fitted may no longer. */
function hasNarrowed(before: Codec, now: Codec): boolean {
  // A struct's members come and go without harm, an enum has its own warning, and a reference its own rule.
  if (kindOf(before) !== kindOf(now)) return false;
  if (someCodec(now, ({ kind }) => ['struct', 'enum', 'entityRef'].includes(kind))) return false;
  return !isWithin(domainOf(before.spec), domainOf(now.spec), () => true);
}

/** `reads`: clients are sent these. `isSent`: whether they send one. */
function aboutFields<Field extends Coded>(
  owner: string,
  before: readonly Field[],
  now: readonly Field[],
  reads: boolean,
  isSent: (field: Field) => boolean,
): string[] {
  const warnings = likelyRenames(before, now, (a, b) => sameValue(a.codec, b.codec)).map(
    ([gone, added]) =>
      `${owner}.${gone.name} is gone and ${owner}.${added.name} is new. If it is the same field, add .renamedFrom('${gone.name}'), or old clients will not find it`,
  );
  for (const [old, field] of pairUp(before, now)) {
    const [was, is] = [old, field].map(({ codec }) => codecFromSpec(codec, 1));
    const [oldNames, names] = [namesIn(was), namesIn(is)];
    const added = names.filter((name) => !oldNames.includes(name)).join(', ');
    const removed = oldNames.filter((name) => !names.includes(name)).join(', ');
    if (reads && added)
      warnings.push(`${owner}.${field.name} has names that old clients will read but do not know: ${added}`);
    if (!isSent(field)) continue;
    if (removed) warnings.push(`${owner}.${field.name} has lost names that old clients may still send: ${removed}`);
    if (hasNarrowed(was, is))
      warnings.push(
        `${owner}.${field.name} was ${was}, and what an old client sends that does not fit ${is} is refused`,
      );
  }
  return warnings;
}

function aboutArchetypes(before: CatalogDescription, now: CatalogDescription): string[] {
  const [old, present] = [archetypesOf(before), archetypesOf(now)];
  const namesOf = ({ fields }: (typeof old)[number]): string => fields.map(({ name }) => name).join();
  return [
    ...likelyRenames(old, present, (a, b) => namesOf(a) === namesOf(b)).map(
      ([gone, added]) =>
        `${gone.name} is gone and ${added.name} is new. If it is the same shape, add renamedFrom: '${gone.name}', or old clients will not see it`,
    ),
    ...[...pairUp(old, present)].flatMap(([a, b]) =>
      aboutFields(b.name, a.fields, b.fields, true, (field) => isWritable(field, false)),
    ),
  ];
}

function aboutMessages(before: CatalogDescription, now: CatalogDescription): string[] {
  const pairs = pairUp(before.messages, now.messages);
  return before.messages.flatMap((old) => {
    const { name, kind } = old;
    const present = pairs.get(old);
    if (kind === 'input') return [];
    if (!present)
      return kind === 'event' ? [] : `${name} is gone, so it is refused as unhandled when an old client sends it`;
    const [oldFields, fields] = [old, present].map((each) => membersOfMessage(each, 'fields'));
    const [oldReply, reply] = [old, present].map((each) => membersOfMessage(each, 'reply'));
    return [
      ...aboutFields(name, oldFields, fields, kind === 'event', () => kind !== 'event'),
      ...aboutFields(`${name}.reply`, oldReply, reply, true, () => false),
    ];
  });
}

/** What becomes of clients that were built on `before`, on a server that has `now`. */
export function checkClients(before: CatalogDescription, now: CatalogDescription): Findings {
  const problems = conflictsOf(before, now);
  if (before.protocol !== now.protocol) return { problems, warnings: [] };
  const afterRollBack = problems.length > 0 ? [] : conflictsOf(now, before);
  const warnings = [
    ...aboutArchetypes(before, now),
    ...aboutMessages(before, now),
    ...afterRollBack.map((line) => `New clients cannot play on the old server, as after a roll-back: ${line}`),
  ];
  if ((now.version ?? 0) < (before.version ?? 0))
    warnings.push(`The version has gone down, from ${before.version} to ${now.version ?? 0}`);
  return { problems, warnings };
}
