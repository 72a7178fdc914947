import { z } from 'zod';
import { DeclarationError } from '../codec/errors.ts';
import { limitsSchema } from '../room/limits.ts';

const gridSchema = z
  .strictObject({
    /** The bounds of every axis. */
    min: z.number(),
    max: z.number(),
    /** Bits for each axis of a position. */
    bits: z.literal([8, 16, 24, 32]).default(24),
    /** The axes along which distance is measured: `xz` for a flat 3D world. By default, all that positions have. */
    axes: z.enum(['xy', 'xz', 'xyz']).optional(),
    /** By default a quarter of the view radius, or half of it in 3D. */
    cellSize: z.number().positive().optional(),
  })
  .refine(({ min, max }) => min < max, 'min must be below max');

const optionsSchema = z
  .strictObject({
    /** Ticks a second. */
    tickRate: z.number().min(1).max(240).default(20),
    /** An overloaded room lengthens its tick up to this many times. 1 turns that off. */
    maxTickDilation: z.int().min(1).max(16).default(4),
    grid: gridSchema.optional(),
    /** How far a player sees. Without it, distance hides nothing. */
    viewRadius: z.number().positive().optional(),
    /** Each client's budget for state. Without it there is none. */
    bytesPerSecond: z.number().positive().optional(),
    /** False keeps unreliable traffic on the WebSocket. */
    datagrams: z.boolean().default(true),
    /** A client whose catalog has a lower `version` is refused. */
    lowestVersion: z.int().min(0).default(0),
    limits: limitsSchema.prefault({}),
  })
  .refine(({ grid, viewRadius }) => grid || viewRadius === undefined, 'viewRadius needs a grid');

export type RoomOptions = z.input<typeof optionsSchema>;
export type Settings = z.output<typeof optionsSchema>;

export function settingsFrom(options: RoomOptions = {}): Settings {
  const parsed = optionsSchema.safeParse(options);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues;
  throw new DeclarationError('badOption', ['room options', ...path].join('.'), message);
}
