import { numbersFrom, valueFrom } from '../codec/blend.ts';
import { RateLimit } from '../protocol/rate-limit.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import type { Column } from '../world/columns.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { Rates } from './rates.ts';

type Parts = Pick<RoomModel, 'layout' | 'limits' | 'time' | 'ownership'> & { readonly rates: Rates };

/** Seconds of travel that an owner may save up, so that writes which arrive in a bunch are not held back. */
const SAVED_TRAVEL_SECONDS = 0.25;
/** An owner's entities take turns within its byte rate. This is allowed for each one's turn. */
const TURN_BYTES = 64;

/** Holds owner-written positions to their `teleport` speed. */
export class SpeedLimit {
  private readonly parts: Parts;
  /** The distance that each entity may still cover. It outlasts a transfer, so that passing it around buys nothing. */
  private readonly travel = new WeakMap<AnyHandle, RateLimit>();

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** The wanted position itself, or the point on the way there that the entity can have reached. */
  hold(owner: Session, entity: AnyHandle, { name, codecs: [codec] }: Column, speed: number, wanted: unknown): unknown {
    const travel = this.travelOf(owner, entity, speed);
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

  private travelOf(owner: Session, entity: AnyHandle, speed: number): RateLimit {
    const { layout, limits, time, ownership, rates } = this.parts;
    const rounding = (layout.position?.divisor as number) * 2;
    const turnSeconds = (ownership.ownedBy(owner).size * TURN_BYTES) / limits.bytesPerSecond;
    const seconds = SAVED_TRAVEL_SECONDS + Math.max(1 / layout.parameters.tickRate, turnSeconds) + rates.stalledSeconds;
    const most = speed * seconds + rounding;
    let travel = this.travel.get(entity);
    if (!travel) this.travel.set(entity, (travel = new RateLimit(speed, most, time.now)));
    travel.burst = most;
    return travel;
  }
}
