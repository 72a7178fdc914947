import type { CodecContext } from '../codec/codec.ts';

/** The room's tick: the one whose frame is being built, so that every write made now is sent in it. */
export interface TickSource {
  readonly tick: number;
}

type Abilities = Omit<CodecContext, 'tick' | 'readInterned'>;

/** What codecs see of a room. */
export class RoomContext implements CodecContext {
  readonly position: Abilities['position'];
  readonly strict: boolean;
  readonly netIdOf: Abilities['netIdOf'];
  readonly writeInterned: Abilities['writeInterned'];
  readonly onClamp: Abilities['onClamp'];
  private readonly time: TickSource;

  constructor(time: TickSource, { position, strict, netIdOf, writeInterned, onClamp }: Abilities) {
    this.time = time;
    this.position = position;
    this.strict = strict;
    this.netIdOf = netIdOf;
    this.writeInterned = writeInterned;
    this.onClamp = onClamp;
  }

  get tick(): number {
    return this.time.tick;
  }

  with(changed: Partial<Abilities>): RoomContext {
    return new RoomContext(this.time, { ...this, ...changed });
  }
}
