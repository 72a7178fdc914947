import { parseArgs } from 'node:util';
import { z } from 'zod';

export const USAGE = `npm run load -- [options]

  --bots N        clients, each with a character and 10 commands a second (100)
  --entities N    units in the room, apart from the characters (10000)
  --seconds N     how long to measure (15)
  --warmup N      seconds of play before that (3)
  --peer schema   the same game in a @colyseus/schema room
  --datagrams     adds an unreliable pose, and runs twice: over the WebSocket, then over datagrams
  --churn         replaces 5% of the bots each second and 1% of the units each tick, and follows memory
  --search        finds the most bots, starting from --bots, that keep the 99th-percentile tick under 50 ms
  --most N        where --search stops (8000)
  --processes N   processes that share the bots (1)
  --profile FILE  saves a CPU profile of the server over the measured seconds

Progress goes to stderr, and the result to stdout as one line of JSON. The exit code is 1 if a replica was wrong
or a bot was dropped or never joined.`;

const number = z.string().trim().min(1).transform(Number);
const whole = (least: number, most: number) => number.pipe(z.int().min(least).max(most));
const flag = z.boolean().default(false);

const schema = z
  .object({
    bots: whole(1, 20_000).default(100),
    entities: whole(0, 500_000).default(10_000),
    seconds: whole(1, 86_400).default(15),
    warmup: whole(0, 600).default(3),
    peer: z
      .string()
      .trim()
      .toLowerCase()
      .pipe(z.enum(['shapewire', 'schema']))
      .default('shapewire'),
    most: whole(1, 20_000).default(8000),
    processes: whole(1, 64).default(1),
    profile: z.string().trim().min(1).optional(),
    datagrams: flag,
    churn: flag,
    search: flag,
    help: flag,
  })
  .refine(({ datagrams, peer }) => !datagrams || peer !== 'schema', {
    path: ['datagrams'],
    message: 'a Schema room has no datagrams on this transport',
  })
  .refine(({ datagrams, search }) => !datagrams || !search, {
    path: ['datagrams'],
    message: 'it compares two runs of one size, so it does not go with --search',
  });

export type Options = z.output<typeof schema>;

export function parseOptions(args: string[]): Options {
  const types = Object.entries(schema.shape).map(([name, of]) => [name, { type: of === flag ? 'boolean' : 'string' }]);
  const parsed = schema.safeParse(parseArgs({ args, options: Object.fromEntries(types) }).values);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues;
  throw new Error(`--${String(path[0])}: ${message}`);
}
