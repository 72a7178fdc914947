import { loadValue } from '../../src/codec/codec.ts';
import type { FieldLayout, MessageLayout } from '../../src/protocol/layout.ts';
import { EXTRAPOLATION_MS } from '../../src/protocol/segments.ts';
import { Listeners } from '../../src/world/listeners.ts';
import type { TickClock } from '../netcode/clock.ts';
import type { Replica } from '../replica/replica.ts';
import { type LeaveReason, liveRow, type Row } from '../replica/row.ts';
import { storedValue } from '../replica/values.ts';
import { DrawnTable, type Figure, isOwn, type View } from './figure.ts';
import { Recorder } from './recorder.ts';
import { Scene, Step } from './scene.ts';
import { makeView } from './views.ts';

/** When the drawn world is this far behind the newest, arriving packets move it on. */
const UNDRAWN_MS = 500;

/** One room at the render time. It records nothing until it is first read. */
export class Timeline {
  /** Asked first, on each read of a field. One that has nothing to say returns undefined. */
  readonly overlays: ((row: Row, field: FieldLayout) => unknown)[] = [];
  /** Hears of each entity that the server has sent, before the game does. */
  readonly onArrive = new Listeners<[Row]>();
  readonly onEvent = new Listeners<[name: string, payload: unknown]>();
  readonly onFrame = new Listeners<[]>();
  /** What has been played: the render time, or while its listeners run, a step's tick. */
  time = -Infinity;
  private readonly replica: Replica;
  private readonly clock: TickClock;
  private readonly wake: () => void;
  private scene!: Scene;
  private recorder!: Recorder;
  private isPlaying = false;
  private isDrawing = false;
  private hasEnded = false;

  constructor(replica: Replica, clock: TickClock, wake: () => void) {
    this.replica = replica;
    this.clock = clock;
    this.wake = wake;
  }

  get isOn(): boolean {
    return this.scene !== undefined;
  }

  /** Whether nobody waits to be told of anything. */
  get isIdle(): boolean {
    return this.onFrame.isEmpty && !(this.isOn && this.recorder.steps.length > 0);
  }

  /** One frame of the game's bindings. */
  draw(): void {
    if (!this.isOn || this.isPlaying || this.isDrawing) return;
    this.advance();
    this.isDrawing = true;
    this.onFrame.call(this.replica.report);
    this.isDrawing = false;
  }

  /** `before` is the tick of the connection's frame before this one. */
  afterFrame(before: number): void {
    const { replica, clock } = this;
    const silence = (replica.tick - before) * clock.tickMs;
    // What happened while the client was away, or was sent nothing, is not known.
    if (silence > EXTRAPOLATION_MS && (replica.layout.hasMotion || silence === Infinity)) clock.skipTo(replica.tick);
    this.afterPacket();
  }

  afterPacket(): void {
    const { replica, clock } = this;
    // A hidden tab gets packets but hardly any timers.
    if ((replica.latestTick - this.time) * clock.tickMs > UNDRAWN_MS) this.advance();
    clock.unpin();
    if (!this.isIdle) this.wake();
  }

  /** Brings the drawn world up to the render time. */
  advance(): Scene {
    if (!this.scene) this.start();
    if (this.isPlaying || this.hasEnded) return this.scene;
    const { drawnTick } = this.clock;
    if (drawnTick > this.time || this.recorder.steps[0]?.tick <= drawnTick) this.playTo(drawnTick);
    return this.scene;
  }

  /** The drawn entity that a handle, or a view, stands for. */
  smooth(entity: unknown): View {
    const row = (entity as View | null)?.$row;
    const view = row && this.advance().figures.get(row)?.view;
    return view?.exists ? view : this.viewOf(liveRow(entity));
  }

  viewOf(row: Row): View {
    return this.figureOf(row).view;
  }

  entityOf(netId: number): View | null {
    return this.advance().entityOf(netId);
  }

  /** A field at the render time, with no overlay. */
  sampled(row: Row, field: FieldLayout): unknown {
    const figure = this.figureOf(row);
    return this.loaded(figure, field, figure.table.places.get(field) as number);
  }

  /** Draws an entity at once. It need not be in the replica's world, and may have been hidden. */
  show(row: Row): void {
    const step = new Step(this.time);
    const figure = this.figureOf(row);
    if (figure.state === 'gone') figure.state = 'unlisted';
    this.recorder.enter(figure, step);
    this.scene.play(step);
  }

  hide(row: Row, reason: LeaveReason): void {
    const step = new Step(this.time);
    step.leaving.push([this.figureOf(row), reason]);
    this.scene.play(step);
  }

  /** From now on, what is drawn for `shown` stands for the server's `row`, which does not enter again. */
  merge(shown: Row, row: Row): void {
    const [earlier, figure] = [this.figureOf(shown), this.figureOf(row)];
    const { view, place, state } = earlier;
    if (state !== 'drawn') return;
    if (figure.state === 'drawn') this.hide(row, 'deleted');
    this.scene.byNetId.delete(view.netId);
    earlier.state = 'gone';
    Object.assign(figure, { view, place, state });
    Object.assign(view, { $row: row, $figure: figure });
    this.scene.byNetId.set(view.netId, view);
  }

  event({ name, fields }: MessageLayout, stored: unknown, tick: number): void {
    if (this.onEvent.isEmpty) return;
    const tell = (): void =>
      this.onEvent.call(this.replica.report, name, loadValue(fields, stored, this.scene.entityOf));
    this.recorder.stepAt(tick).events.push(tell);
  }

  /** No more will come, so what still waits is played now. If the room is left behind, so are its entities. */
  end(leaves: boolean): void {
    if (!this.isOn) return;
    this.hasEnded = true;
    const last = this.recorder.stepAt(this.replica.latestTick);
    // A listener of the drawn world may be what has ended it. Its step is then followed by the rest.
    if (!this.isPlaying) this.playTo(last.tick);
    for (const { roster } of leaves ? this.scene.tables : [])
      for (const view of [...roster.entries]) if (view) this.hide(view.$row, 'left');
  }

  read(figure: Figure, field: FieldLayout, place: number): unknown {
    const { overlays } = this;
    for (let i = 0; i < overlays.length; i++) {
      const value = overlays[i](figure.row, field);
      if (value !== undefined) return value;
    }
    return this.loaded(figure, field, place);
  }

  stored(figure: Figure, field: FieldLayout, place: number): unknown {
    const { replica, clock, time } = this;
    const { row } = figure;
    if (row.alive && isOwn(row, field)) return storedValue(replica, row, field);
    const held = figure.held?.get(field);
    if (held && time < held.until) return held.stored;
    if (row.hides.call(figure, field.section)) return undefined;
    const track = figure.tracks[place];
    if (!track) return figure.values[place];
    return track.at(replica, time, clock.tickMs);
  }

  private loaded(figure: Figure, field: FieldLayout, place: number): unknown {
    const stored = this.stored(figure, field, place);
    return field.kind === 'value' && stored !== undefined
      ? loadValue(field.codec, stored, this.scene.entityOf)
      : stored;
  }

  private figureOf(row: Row): Figure {
    if (!this.scene) this.start();
    return this.scene.figures.get(row) ?? this.recorder.add(row, this.replica.tick);
  }

  private playTo(time: number): void {
    const { steps } = this.recorder;
    this.isPlaying = true;
    while (steps.length > 0 && (steps[0].tick <= time || this.hasEnded)) {
      const step = steps.shift() as Step;
      this.time = Math.max(this.time, step.tick);
      this.scene.play(step);
    }
    this.time = Math.max(this.time, time);
    this.isPlaying = false;
  }

  /** Nothing older than the newest state has been kept, so drawing starts from there. */
  private start(): void {
    const { replica } = this;
    this.scene = new Scene(
      replica.tables.map((table) => new DrawnTable(table)),
      replica.report,
    );
    this.recorder = new Recorder(replica, this.clock, this.scene, this, (figure) => makeView(this, figure));
    this.time = replica.tick;
    this.recorder.start();
    this.wake();
  }
}
