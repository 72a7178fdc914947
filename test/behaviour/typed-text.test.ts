import { archetype, catalog, codec, command, dictionaryOf, field, mixin, Player, ValueError } from 'shapewire';
import { replicatedRoom } from 'shapewire/server';
import { decode, encode } from 'shapewire/testing';
import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../src/testing/random.ts';
import { simulated, simulatedGame } from '../support/simulation.ts';

const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
const FAMILY = '👩‍👩‍👧';

describe.each(['str', 'interned'])('%s(n).saturate()', (kind) => {
  const stored = (text, maxBytes) => {
    const of = codec[kind](maxBytes).saturate();
    return decode(of, encode(of, text));
  };

  it.each([
    ['what fits', 'Zoë🐺', 8, 'Zoë🐺'],
    ['plain letters', 'abcdef', 4, 'abcd'],
    ['an emoji', 'ab🐺', 5, 'ab'],
    ['a flag', 'a🇳🇴', 8, 'a'],
    ['a family', `a${FAMILY}`, 13, 'a'],
    ['a letter and its accent', 'abe\u0301', 3, 'ab'],
    ['an emoji and its tone', 'a👍🏽', 5, 'a'],
    ['half of an emoji', 'ab🐺'.slice(0, 3), 8, 'ab\ufffd'],
    ['half of an emoji with no room for its repair', 'ab🐺'.slice(0, 3), 4, 'ab'],
    ['a byte order mark', '\ufeffabc', 4, '\ufeffa'],
    ['one character that is too long', FAMILY, 4, ''],
  ])('keeps whole characters of %s', (_, text, maxBytes, expected) => {
    expect(stored(text, maxBytes)).toBe(expected);
  });

  it('gives the longest run of whole characters that fits, of any string', () => {
    const random = seededRandom(5);
    const pieces = ['a', 'é', '龍', '🐺', '\ud83d', '\udc3a', '\u0301', '\u200d', '🇳', '🏽', '\r', '\n'];
    for (let i = 0; i < 500; i++) {
      const text = Array.from({ length: random() * 12 }, () => pieces[Math.floor(random() * pieces.length)]).join('');
      const maxBytes = 1 + Math.floor(random() * 20);
      let expected = '';
      for (const { segment } of new Intl.Segmenter().segment(Buffer.from(text).toString())) {
        if (Buffer.byteLength(expected + segment) > maxBytes) break;
        expected += segment;
      }
      expect(stored(text, maxBytes), JSON.stringify([text, maxBytes])).toBe(expected);
    }
  });

  it('still takes only strings, and is no key', () => {
    expect(() => stored(5, 4)).toThrow(ValueError);
    expect(() => dictionaryOf(codec[kind](4).saturate(), codec.u8)).toThrow(/cannot be a key/);
  });

  it('lets a player join whose name was cut through an emoji', async () => {
    const Named = mixin('Named', { ...server, extends: [Player], fields: { name: codec[kind](16).saturate() } });
    class Room extends replicatedRoom(catalog({ Named })) {
      onJoin(client, { name }) {
        this.playerOf(client).name = name.slice(0, 4);
      }
    }
    const sim = await simulated(Room);
    const client = await sim.join({ options: { name: 'Zoë🐺' } });
    expect([sim.playerOf(client).name, client.player.name]).toEqual(['Zoë\ufffd', 'Zoë\ufffd']);
  });

  it('cuts a message, an owner’s write, and a longer text that is sent in it', async () => {
    const short = codec[kind](4).saturate();
    const Sign = archetype('Sign', {
      replicated: 'reliable',
      propagates: 'ownershipBased',
      fields: { words: short, story: field(codec.str(64)).replicate(short) },
    });
    const Say = command('Say', { fields: { text: short } });
    const { sim, room, world } = await simulatedGame(catalog({ Sign, Say }));
    const client = await sim.join();
    const sign = world.create(Sign, { story: 'once upon' }, { owner: sim.playerOf(client) });
    const heard = [];
    room.handle(Say, (_, { text }) => void heard.push(text));
    await sim.settle();
    const seen = client.world.get(sign.netId);
    seen.override(Sign.field.words, 'keep out');
    client.send(Say, { text: 'hello' });
    await sim.settle();
    expect([heard, sign.words, seen.words, sign.story, seen.story]).toEqual([
      ['hell'],
      'keep',
      'keep',
      'once upon',
      'once',
    ]);
  });
});
