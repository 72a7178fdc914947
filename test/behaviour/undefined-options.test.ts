import { schema, t } from '@colyseus/schema';
import { archetype, catalog, codec, command, computed, fromSchema, rpc } from 'shapewire';
import { describe, expect, it } from 'vitest';

const sent = { replicated: 'reliable', propagates: 'ownershipBased' } as const;
const Purse = archetype('Purse', { ...sent, clientCreates: 4, fields: { gold: codec.u8 } });
const isRich = (gold) => gold > 9;
const Account = schema({ password: t.string() }, 'Account');

describe.each([undefined, null])('a declaration whose narrowing option is %s', (nothing) => {
  it.each([
    ['roles', () => command('Ban', { roles: nothing })],
    ['roles', () => rpc('Ban', { roles: nothing })],
    ['owns', () => command('Spend', { fields: { purse: codec.entityRef }, owns: nothing })],
    ['ownership', () => archetype('Flag', { ...sent, fields: { up: codec.bool }, ownership: nothing })],
    ['omit', () => fromSchema('Account', Account, { omit: nothing })],
    [
      'owner',
      () => {
        const rich = computed(codec.bool, ['gold'], isRich, { owner: nothing });
        return catalog({ Vault: archetype('Vault', { ...sent, fields: { gold: codec.u8, rich } }) });
      },
    ],
    [
      'owner',
      () =>
        catalog({ Purse }).project(Purse, (p) => p.computed('rich', codec.bool, ['gold'], isRich, { owner: nothing })),
    ],
  ])('throws, and names %s', (option, declare) => {
    expect(declare).toThrow(`"${option}" is ${nothing}; give it a value, or leave it out [badOption]`);
  });
});
