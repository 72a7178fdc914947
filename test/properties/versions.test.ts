// What each end should read is worked out from the design that both descend from, and never from the engine.
import { Player } from 'shapewire';
import { seededRandom } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { simulatedGame } from '../support/simulation.ts';
import { dice } from './versions/families.ts';
import { declare, designOf, endOf, spoil } from './versions/pairs.ts';

const PAIRS = Number(process.env.VERSION_PAIRS ?? 25);
const seeds = Array.from({ length: PAIRS }, (_, index) => index + 1);
const ROOM = { grid: { min: 0, max: 64, bits: 16 } };

function pairFor(seed) {
  const d = dice(seededRandom(seed));
  const design = designOf(d);
  return { d, ours: endOf(d, design, false), theirs: endOf(d, design, true) };
}

/** A value for a field, in the design's terms. A collection's is its entries. */
function valueFor(d, { holder = 'single', family, key }) {
  if (holder === 'single') return family.value(d);
  const entries = Array.from({ length: d.below(4) }, (_, index) => [
    holder === 'list' ? index : key.value(d),
    family.value(d),
  ]);
  return [...new Map(entries)];
}

/** What `reader` has of a value that came by way of `sender`. */
function viewOf(reader, sender, value) {
  const one = (each) => reader.variant.view(each, sender.variant);
  if (reader.holder === 'list') return value.map(([, each]) => one(each));
  return reader.holder === 'dictionary' ? value.map(([key, each]) => [key, one(each)]) : one(value);
}

function defaultOf(member) {
  if (member.holder && member.holder !== 'single') return [];
  return member.initial === undefined ? member.variant.zero : viewOf(member, member, member.initial);
}

const read = (entity, { name, holder }) => (holder === 'single' || !entity[name] ? entity[name] : [...entity[name]]);

function refill(collection, member, value) {
  collection.clear();
  for (const entry of viewOf(member, member, value))
    if (member.holder === 'list') collection.add(entry);
    else collection.set(...entry);
}

/** Returns a payload as its sender gives it, and as its receiver should get it. */
function payloadFor(d, senders, receivers) {
  const values = Object.fromEntries(Object.values(senders).map((member) => [member.id, valueFor(d, member)]));
  const named = (members, pick) => Object.fromEntries(Object.values(members).map((each) => [each.name, pick(each)]));
  return [
    named(senders, (member) => viewOf(member, member, values[member.id])),
    named(receivers, (member) =>
      senders[member.id] ? viewOf(member, senders[member.id], values[member.id]) : defaultOf(member),
    ),
  ];
}

class Meeting {
  /** For each entity: by field, its last value, and whether the client wrote that. */
  ledger = new Map();

  constructor(parts) {
    Object.assign(this, parts);
  }

  serverWrites(entity) {
    const { kind, values } = this.ledger.get(entity);
    for (const member of Object.values(kind.fields)) {
      if (values.has(member.id) && this.d.chance(0.5)) continue;
      const value = valueFor(this.d, member);
      values.set(member.id, { value });
      if (member.holder === 'single') entity[member.name] = viewOf(member, member, value);
      else refill(entity[member.name], member, value);
    }
    entity.target = this.d.pick([...this.ledger.keys()]);
  }

  churn() {
    const { d, sim, theirs, ledger, player } = this;
    for (const kind of Object.values(theirs.archetypes)) {
      const entity = sim.room.world.create(kind.declared, {}, { owner: d.chance(0.5) ? player : null });
      ledger.set(entity, { kind, values: new Map() });
    }
    const gone = d.pick([...ledger.keys()]);
    if (ledger.size > 3 && ledger.delete(gone)) sim.room.world.delete(gone);
    for (const entity of ledger.keys()) this.serverWrites(entity);
  }

  clientWrites() {
    const { d, client, ours } = this;
    for (const [entity, { kind, values }] of this.ledger) {
      const seen = client.world.get(entity.netId);
      for (const member of seen?.isMine ? Object.values(ours.archetypes[kind.id].fields) : []) {
        if (!member.isOwned || !kind.fields[member.id]) continue;
        const value = valueFor(d, member);
        values.set(member.id, { value, byClient: true });
        if (member.holder === 'single') {
          expect(seen.override(member.token, viewOf(member, member, value))).toBe(true);
        } else {
          const stop = client.map(member.token, {
            pull: (each, held) => void (each === seen && refill(held, member, value)),
          });
          // The first run of a mapping only pushes.
          client.update();
          client.update();
          stop();
        }
      }
    }
  }

  async clientCreates() {
    const { d, client, sim, ours, theirs } = this;
    for (const kind of Object.values(ours.archetypes)) {
      const given = Object.values(kind.fields).flatMap((member) =>
        member.isOwned ? [[member, valueFor(d, member)]] : [],
      );
      const made = client.world.create(
        kind.declared,
        Object.fromEntries(given.map(([member, value]) => [member.name, viewOf(member, member, value)])),
      );
      const outcome = await client.world.confirmed(made).catch(({ code }) => code);
      expect(outcome).toBe(theirs.archetypes[kind.id] ? undefined : 'unhandled');
      if (outcome) continue;
      for (const [member, value] of given) {
        const kept = theirs.archetypes[kind.id].fields[member.id];
        if (kept) expect(read(sim.room.world.get(made.netId), kept)).toEqual(viewOf(kept, member, value));
      }
      await client.world.delete(made);
    }
  }

  async exchangeMessages() {
    const { d, client, sim, ours, theirs } = this;
    const [heard, expected] = [[], []];
    for (const sent of Object.values(theirs.messages).filter(({ isCall }) => !isCall)) {
      const known = ours.messages[sent.id];
      const [given, received] = payloadFor(d, sent.fields, known?.fields ?? {});
      if (known) client.on(known.declared, (payload) => heard.push(payload));
      if (known) expected.push(received);
      sim.room.emit(sent.declared, given, 'everyone');
    }
    for (const call of Object.values(ours.messages).filter(({ isCall }) => isCall)) {
      const handled = theirs.messages[call.id];
      const [given, received] = payloadFor(d, call.fields, handled?.fields ?? {});
      if (!handled) {
        await expect(client.call(call.declared, given)).rejects.toMatchObject({ code: 'unhandled' });
        continue;
      }
      const [answer, reply] = payloadFor(d, handled.reply, call.reply);
      const got = [];
      sim.room.handle(handled.declared, (_, payload) => {
        got.push(payload);
        return answer;
      });
      expect(await client.call(call.declared, given)).toEqual(reply);
      expect(got).toEqual([received]);
    }
    expect(heard).toEqual(expected);
  }

  expectAgreement() {
    const { client, ours, ledger } = this;
    const isKnown = (entity) => ledger.get(entity).kind.id in ours.archetypes;
    expect(client.world.query().count).toBe(2 + [...ledger.keys()].filter(isKnown).length);
    for (const [entity, { kind, values }] of ledger) {
      if (!isKnown(entity)) continue;
      const seen = client.world.get(entity.netId);
      const known = ours.archetypes[kind.id];
      expect(seen.archetype).toBe(known.declared);
      expect(seen.target?.netId).toBe(entity.target && isKnown(entity.target) ? entity.target.netId : undefined);
      for (const member of Object.values(known.fields)) {
        const sent = kind.fields[member.id];
        const { value, byClient } = values.get(member.id) ?? {};
        const where = `${known.name}.${member.name}`;
        if (byClient) expect(read(entity, sent), where).toEqual(viewOf(sent, member, value));
        else if (member.isPrivate && !seen.isMine) expect(read(seen, member), where).toBeUndefined();
        else expect(read(seen, member), where).toEqual(sent ? viewOf(member, sent, value) : defaultOf(member));
      }
    }
  }
}

describe('of two catalogs that descend from one design', () => {
  it.for(seeds)('a compatible client converges on all that both know, seed %i', async (seed) => {
    const { d, ours, theirs } = pairFor(seed);
    const { sim } = await simulatedGame(declare(theirs), ROOM, { seed });
    const client = await sim.join({ catalog: declare(ours), latency: 40, jitter: 20, loss: 0.1 });
    const meeting = new Meeting({ d, sim, client, ours, theirs, player: sim.playerOf(client) });
    for (let round = 0; round < 4; round++) {
      meeting.churn();
      if (round === 2 && d.chance(0.5)) sim.link(client).drop(100);
      await sim.tick(2);
    }
    await sim.settle();
    meeting.expectAgreement();
    meeting.clientWrites();
    await meeting.clientCreates();
    await meeting.exchangeMessages();
    await sim.settle();
    meeting.expectAgreement();
  });

  it.for(seeds)('any other is refused by name, seed %i', async (seed) => {
    const { d, ours, theirs } = pairFor(seed);
    const cause = spoil(d, ours, theirs);
    const { sim, world } = await simulatedGame(declare(theirs), ROOM, { seed });
    const refusal = await sim.join({ catalog: declare(ours) }).catch((error) => error);
    expect([refusal.code, refusal.message]).toEqual(['catalogMismatch', expect.stringContaining(cause)]);
    expect(world.query(Player).count).toBe(0);
  });
});
