import { archetype, catalog, codec, field, input, mixin, physics } from 'shapewire';

/** Discs of radius 0.5 that push each other. It throws on misuse, and counts what a real engine would have to free. */
class Rink {
  readonly discs = new Set<{ at; velocity; netId }>();
  steps = 0;
  restores = 0;
  isFreed = false;
  constructor(readonly area: string | null) {}

  check() {
    if (this.isFreed) throw new Error('used after it was freed');
    return this;
  }

  step(seconds: number) {
    this.check().steps++;
    for (const a of this.discs) {
      for (const b of this.discs) {
        const [x, y] = [a.at.x - b.at.x, a.at.y - b.at.y];
        const apart = Math.hypot(x, y);
        if (a === b || apart >= 1) continue;
        a.velocity.x += (x / apart) * (1 - apart) * 200 * seconds;
        a.velocity.y += (y / apart) * (1 - apart) * 200 * seconds;
      }
    }
    for (const { at, velocity } of this.discs) {
      for (const axis of ['x', 'y']) {
        velocity[axis] *= 1 - seconds;
        at[axis] += velocity[axis] * seconds;
      }
    }
  }
}

/** Mallets are steered, and pucks are pushed. `faults` may hold a function for each hook, which runs first. */
export function puckGame({ extraField = false, saved = false } = {}) {
  const server = { replicated: 'reliable', propagates: 'serverAuthoritative' } as const;
  const Disc = mixin('Disc', {
    ...server,
    fields: {
      position: field(codec.pos2).position(),
      velocity: field(codec.vector2(codec.f32)).notSent(),
      tag: codec.u8,
    },
  });
  const Puck = archetype('Puck', { replicated: 'reliable', ...(saved && { saved }), includes: [Disc] });
  const Mallet = archetype('Mallet', {
    ...server,
    ...(saved && { saved }),
    includes: [Disc],
    fields: { push: codec.snorm(8), fuel: codec.u16 },
  });
  const rinks: Rink[] = [];
  const faults: Record<string, (subject) => void> = {};
  const fields = [Disc.field.position, Disc.field.velocity, Disc.field.tag];
  const disc = {
    add(rink, state, netId) {
      const body = { rink, netId };
      rink.check().discs.add(body);
      faults.add?.(state);
      return body;
    },
    remove(rink, body) {
      faults.remove?.(body);
      if (!rink.check().discs.delete(body)) throw new Error('removed twice');
    },
    restore(body, state) {
      faults.restore?.(state);
      body.rink.check().restores++;
      Object.assign(body, { at: { ...state.position }, velocity: { ...state.velocity } });
    },
    save(body, state) {
      // The engine goes on using these objects.
      state.position = body.at;
      state.velocity = body.velocity;
      faults.save?.(state);
    },
  };
  const hockey = physics({
    create(area) {
      faults.create?.(area);
      return rinks[rinks.push(new Rink(area)) - 1];
    },
    step(rink, seconds) {
      faults.step?.(rink);
      rink.step(seconds);
    },
    free(rink) {
      rink.check().isFreed = true;
      faults.free?.(rink);
    },
  })
    .body(Puck, { ...disc, fields })
    .body(Mallet, {
      ...disc,
      fields: [...fields, Mallet.field.push, ...(extraField ? [Mallet.field.fuel] : [])],
      step(body, state, seconds) {
        body.velocity.x += state.push * 8 * seconds;
        faults.push?.(state);
      },
    });
  const Push = input('Push', {
    controls: Mallet,
    physics: hockey,
    fields: { push: codec.snorm(8), hop: codec.bool },
    predicts: [Mallet.field.push, Disc.field.position, Disc.field.velocity],
    step(mallet, { push, hop }) {
      mallet.push = push;
      if (hop) mallet.velocity.y += 1;
    },
  });
  const live = () => rinks.filter(({ isFreed }) => !isFreed);
  return { Disc, Puck, Mallet, Push, hockey, disc, rinks, live, faults, game: catalog({ Puck, Mallet, Push }) };
}
