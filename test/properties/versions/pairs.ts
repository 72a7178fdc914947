// Two catalogs that descend from one design. Each end leaves out, renames and recodes parts of it on its own.
import { archetype, catalog, codec, dictionaryOf, event, field, listOf, mixin, rpc } from 'shapewire';
import { type Dice, familyOf, KEYS, LEAVES } from './families.ts';

const several = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));

export function designOf(d: Dice) {
  const member = (id) => ({ id, family: familyOf(d) });
  const entityField = (index) => {
    const holder = d.pick(['single', 'single', 'single', 'list', 'dictionary']);
    return { ...member(`f${index}`), holder, key: d.pick(KEYS), isOwned: d.chance(0.4), isPrivate: d.chance(0.15) };
  };
  return {
    archetypes: several(3, (index) => ({ id: `Kind${index}`, fields: several(2 + d.below(6), entityField) })),
    messages: several(3, (index) => ({
      id: `Message${index}`,
      isCall: index < 2,
      fields: several(3, (at) => member(`p${at}`)),
      reply: several(index < 2 ? 2 : 0, (at) => member(`r${at}`)),
    })),
  };
}

/** What one end has of a design, by the design's ids. */
export function endOf(d: Dice, design, isServer: boolean) {
  const some = (items, make) =>
    Object.fromEntries(
      items.flatMap((item, index) => {
        if (index > 0 && d.chance(0.25)) return [];
        const name = d.chance(0.25) ? `${item.id}${isServer ? 'S' : 'C'}` : item.id;
        return [[item.id, { ...item, name, ...make(item) }]];
      }),
    );
  const member = (whole, hasDefault) => (item) => ({
    variant: item.family.variant(d, whole),
    initial: hasDefault ? item.family.value(d) : undefined,
  });
  return {
    archetypes: some(design.archetypes, ({ fields }) => ({
      isUnreliable: d.chance(0.3),
      fields: some(fields, (item) => ({
        ...member(item.isOwned && !isServer, item.holder === 'single' && d.chance(0.5))(item),
        keyCodec: item.key.variant(d, true).codec,
        max: 8 + d.below(9),
        group: d.chance(0.2) ? 'together' : undefined,
      })),
    })),
    messages: some(design.messages, ({ id, isCall, fields, reply }) => ({
      name: id,
      fields: some(fields, (item) => member(isCall && !isServer, (isCall && isServer) || d.chance(0.5))(item)),
      reply: some(reply, (item) => member(false, d.chance(0.5))(item)),
    })),
  };
}

/** Makes the two ends conflict in one way, and returns what the refusal must name. */
export function spoil(d: Dice, client, server): string {
  const shared = (ours, theirs) => d.pick(Object.keys(ours).filter((id) => id in theirs));
  const id = shared(client.archetypes, server.archetypes);
  const fieldId = shared(client.archetypes[id].fields, server.archetypes[id].fields);
  const [ours, theirs] = [client, server].map((end) => end.archetypes[id].fields[fieldId]);
  const either = d.pick([ours, theirs]);
  const recode = (member) => {
    const other = d.pick(LEAVES.filter(({ kind }) => kind !== member.family.kind));
    Object.assign(member, { variant: other.variant(d, true), initial: undefined });
  };
  const call = server.messages.Message0;
  const way = d.below(7);
  if (way === 0) recode(either);
  if (way === 1) either.isOwned = !either.isOwned;
  if (way === 2) Object.assign(either, { holder: either.holder === 'list' ? 'single' : 'list', initial: undefined });
  if (way === 3) [ours.isPrivate, theirs.isPrivate] = [false, true];
  if (way <= 3) return `${client.archetypes[id].name}.${ours.name} is`;
  if (way === 4) {
    call.fields.extra = { id: 'extra', name: 'extra', variant: { codec: codec.u8 } };
    return 'Message0.extra is only on the server';
  }
  const part = way === 5 ? 'fields' : 'reply';
  const [first] = Object.keys(call[part]);
  recode(call[part][first]);
  return `Message0.${way === 5 ? '' : 'reply.'}${client.messages.Message0[part][first].name} is`;
}

function declareField({ id, name, variant, initial, holder, keyCodec, max, isPrivate, group }) {
  const collections = {
    list: () => listOf(variant.codec, max),
    dictionary: () => dictionaryOf(keyCodec, variant.codec, max),
  };
  let declared = collections[holder]?.() ?? field(variant.codec);
  if (initial !== undefined) declared = declared.default(variant.view(initial, variant));
  if (name !== id) declared = declared.renamedFrom(id);
  if (isPrivate || group) declared = declared[isPrivate ? 'owner' : 'replicate']({ group });
  return [name, declared];
}

/** Gives each archetype and message of an end its `declared`, and each field its `token`. */
export function declare(end) {
  const fieldsOf = (members) => Object.fromEntries(Object.values(members).map(declareField));
  for (const kind of Object.values(end.archetypes)) {
    const all = Object.values(kind.fields);
    const includes = [true, false].flatMap((isOwned) => {
      const members = all.filter((each) => each.isOwned === isOwned);
      if (members.length === 0) return [];
      const shape = mixin(`${kind.name}${isOwned ? 'Owned' : 'Served'}`, {
        replicated: kind.isUnreliable ? 'unreliable' : 'reliable',
        propagates: isOwned ? 'ownershipBased' : 'serverAuthoritative',
        fields: fieldsOf(members),
      });
      for (const each of members) each.token = shape.field[each.name];
      return shape;
    });
    const renamed = kind.name === kind.id ? {} : { renamedFrom: kind.id };
    const options = { replicated: true, propagates: 'serverAuthoritative', clientCreates: 2, includes };
    kind.declared = archetype(kind.name, { ...options, ...renamed, fields: { target: codec.entityRef } });
  }
  for (const message of Object.values(end.messages)) {
    const [fields, reply] = [fieldsOf(message.fields), fieldsOf(message.reply)];
    message.declared = message.isCall ? rpc(message.name, { fields, reply }) : event(message.name, { fields });
  }
  const all = [...Object.values(end.archetypes), ...Object.values(end.messages)];
  return catalog(Object.fromEntries(all.map(({ name, declared }) => [name, declared])));
}
