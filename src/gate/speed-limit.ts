import { numbersFrom, valueFrom } from '../codec/blend.ts';
import { RateLimit } from '../protocol/rate-limit.ts';
import type { RoomModel } from '../room/model.ts';
import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';

type Parts = Pick<RoomModel, 'layout' | 'time'>;

/** Seconds of travel that an owner may save up, so that writes which arrive in a bunch are not held back. */
const SAVED_TRAVEL_SECONDS = 0.25;

/** Holds owner-written positions to their `teleport` speed. */
export class SpeedLimit {
  private readonly parts: Parts;
  /** The distance that each entity may still cover. It outlasts a transfer, so that passing it around buys nothing. */
  private readonly travel = new WeakMap<AnyHandle, RateLimit>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** The wanted position itself, or the point on the way there that the entity can have reached. */
  hold(entity: AnyHandle, { name, codecs: [codec] }: Column, speed: number, wanted: unknown): unknown {
    const travel = this.travelOf(entity, speed);
    const [from, to] = [entity[name], wanted].map((point) => numbersFrom(codec, point));
    const distance = Math.hypot(...to.map((part, i) => part - from[i]));
    // A position that the server made NaN or infinite is no place to measure from.
    if (!Number.isFinite(distance)) return wanted;
    const allowed = Math.min(distance, travel.available(this.parts.time.now));
    travel.spend(allowed);
    if (allowed === distance) return wanted;
    return valueFrom(
      codec,
      from.map((part, i) => part + ((to[i] - part) * allowed) / distance),
    );
  }

  private travelOf(entity: AnyHandle, speed: number): RateLimit {
    let travel = this.travel.get(entity);
    if (travel) return travel;
    const { layout, time } = this.parts;
    const rounding = (layout.position?.divisor as number) * 2;
    travel = new RateLimit(speed, speed * (SAVED_TRAVEL_SECONDS + 1 / layout.parameters.tickRate) + rounding, time.now);
    this.travel.set(entity, travel);
    return travel;
  }
}
