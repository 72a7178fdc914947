import { Duplex } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Pipe, PipedChannel } from '../../src/colyseus/datagrams/pipe.ts';

/** One end, with channels 1 and 2. What it writes waits until it is carried to the other. */
function end(staleMs = Infinity) {
  const written = [];
  const heard = [];
  const stream = new Duplex({ read() {}, write: (chunk, _, done) => done(void written.push(chunk)) });
  const pipe = new Pipe(stream, { hear: (...notice) => heard.push(notice), gather: setImmediate, staleMs });
  for (const number of [1, 2])
    pipe.channels.set(number, new PipedChannel(number, (bytes) => heard.push([number, bytes.toString()])));
  const send = (number, text) => pipe.send(pipe.channels.get(number), Buffer.from(text));
  async function carryTo(other, chunkBytes = Infinity) {
    await nextTurn();
    const bytes = Buffer.concat(written.splice(0));
    for (let at = 0; at < bytes.length; at += chunkBytes) other.stream.push(bytes.subarray(at, at + chunkBytes));
    await nextTurn();
    return other.heard.splice(0);
  }
  return { pipe, stream, written, heard, send, carryTo };
}

it.each([1, 7, 8, 9, 500, Infinity])('writes once a turn, and keeps the order in chunks of %d bytes', async (size) => {
  const [near, far] = [end(), end()];
  const long = 'x'.repeat(1156);
  near.pipe.tell(1, { type: 'öpen' });
  near.send(1, long);
  near.send(2, '');
  await nextTurn();
  near.send(2, 'b');
  near.pipe.tell(300, { type: 'close' });
  await nextTurn();
  expect(near.written).toHaveLength(2);
  expect(await near.carryTo(far, size)).toEqual([
    [1, { type: 'öpen' }],
    [1, long],
    [2, ''],
    [2, 'b'],
    [300, { type: 'close' }],
  ]);
});

it.each([
  [0, 1000],
  [1156, 125],
])('holds a flood of %d-byte datagrams to %d until they are read, and nobody else', async (bytes, most) => {
  const [near, far] = [end(), end()];
  for (let round = 0; round < 3; round++) {
    for (let i = 0; i < 5000; i++) near.send(1, 'x'.repeat(bytes));
    near.send(2, 'honest');
    near.pipe.tell(1, 'notice');
    const heard = await near.carryTo(far);
    expect(heard.splice(-2)).toEqual([
      [2, 'honest'],
      [1, 'notice'],
    ]);
    // The far end tells of what it has read an eighth at a time.
    expect(heard.length).toBeGreaterThan((most * 7) / 8);
    expect(heard.length).toBeLessThanOrEqual(most);
    await far.carryTo(near);
  }
});

it('drops stale datagrams but no notice, and is not held up by them', async () => {
  const [near, far] = [end(), end(5)];
  for (let i = 0; i < 5000; i++) near.send(1, '');
  near.pipe.tell(1, 'notice');
  near.pipe.flush();
  await sleep(20);
  expect(await near.carryTo(far)).toEqual([[1, 'notice']]);
  await far.carryTo(near);
  near.send(1, 'next');
  expect(await near.carryTo(end())).toEqual([[1, 'next']]);
});

it('skips the datagrams of a channel that has closed', async () => {
  const [near, far] = [end(), end()];
  near.send(1, 'late');
  near.send(2, 'kept');
  far.pipe.channels.delete(1);
  expect(await near.carryTo(far)).toEqual([[2, 'kept']]);
});
