import { join } from 'shapewire/client';
import { autoplay } from './bot.ts';
import { game, Table } from './shapes.ts';
import { describeTable } from './view.ts';

const address = process.env.SERVER ?? 'ws://localhost:2567';
const room = await join(game, address, 'eights', { options: { watch: process.argv.includes('--watch') } });
console.log(`Joined as a ${room.roles[0]}`);

let shown = '';
room.onTick(() => {
  const table = room.world.query(Table).first();
  const line = table ? describeTable(room, table) : '';
  if (line !== shown) console.log(line);
  shown = line;
});
room.onStatus((status) => console.log(`Connection: ${status}`));
autoplay(room, ({ code }) => console.log(`Refused: ${code}`));

// Without this the room would take Ctrl-C for a drop, and keep the seat.
process.once('SIGINT', () => room.leave());
