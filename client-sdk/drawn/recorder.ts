import { SETTLE_SECONDS } from '../../src/protocol/datagrams.ts';
import type { FieldLayout } from '../../src/protocol/layout.ts';
import { PROVISIONAL_SLOT } from '../../src/wire/net-id.ts';
import type { Collection, Edit } from '../../src/world/collections.ts';
import type { Listeners } from '../../src/world/listeners.ts';
import type { TickClock } from '../netcode/clock.ts';
import { makeCollection, NO_EDITOR } from '../replica/collections.ts';
import type { PacketOutcome, Replica, Witness } from '../replica/replica.ts';
import type { LeaveReason, Row } from '../replica/row.ts';
import { receivedValue, storedValue } from '../replica/values.ts';
import { type DrawnTable, Figure, isOwn, type View } from './figure.ts';
import { type Scene, Step } from './scene.ts';
import { SegmentTrack, ValueTrack } from './tracks.ts';

/** The timeline, which plays what is recorded. */
interface Player {
  readonly time: number;
  readonly onArrive: Listeners<[Row]>;
  show(row: Row): void;
  hide(row: Row, reason: LeaveReason): void;
}

/** Keeps what happens to the replica, by tick, until the render time gets there. */
export class Recorder implements Witness {
  /** In the order of their ticks. */
  readonly steps: Step[] = [];
  private readonly replica: Replica;
  private readonly clock: TickClock;
  private readonly scene: Scene;
  private readonly player: Player;
  private readonly makeView: (figure: Figure) => View;

  constructor(replica: Replica, clock: TickClock, scene: Scene, player: Player, makeView: Recorder['makeView']) {
    this.replica = replica;
    this.clock = clock;
    this.scene = scene;
    this.player = player;
    this.makeView = makeView;
  }

  start(): void {
    const { replica, scene } = this;
    const step = this.stepAt(replica.tick);
    replica.witness = this;
    for (const { table, onChange } of scene.tables) {
      table.tracked = true;
      for (const handle of table.roster.entries) if (handle) this.enter(this.add(handle.$row, replica.tick), step);
      table.onWrite = (row, name) => {
        const figure = scene.figures.get(row);
        if (figure?.state === 'drawn') onChange.call(replica.report, figure.view, [name]);
      };
      table.onEnter.add(({ $row }) => $row.enteredIn < 0 && this.player.show($row));
    }
    // Ahead of a room's first frame there is no time yet.
    if (replica.bySlot.length === 0) return;
    this.clock.skipTo(replica.latestTick);
    scene.play(this.steps.shift() as Step);
  }

  stepAt(tick: number): Step {
    const { steps } = this;
    let at = steps.length;
    while (at > 0 && steps[at - 1].tick > tick) at--;
    if (at > 0 && steps[at - 1].tick === tick) return steps[at - 1];
    steps.splice(at, 0, new Step(tick));
    return steps[at];
  }

  add(row: Row, tick: number): Figure {
    const { replica, scene } = this;
    const table = scene.tables[replica.tables.indexOf(row.table)] as DrawnTable | undefined;
    if (!table) throw new TypeError('Expected an entity of this room');
    const figure = new Figure(row, table);
    figure.view = this.makeView(figure);
    scene.figures.set(row, figure);
    row.table.fields.forEach((field, place) => {
      const course = table.courses[place];
      const Kind = field.motion ? SegmentTrack : ValueTrack;
      const track = field.lane && course.glides ? new Kind(row, field, course) : undefined;
      track?.record(replica, tick, tick, tick, tick);
      figure.tracks.push(track);
      figure.values.push(track ? undefined : this.copyOf(figure, field, receivedValue(replica, row, field)));
    });
    return figure;
  }

  enter(figure: Figure, step: Step): void {
    if (figure.state !== 'unlisted' || figure.table.isSkipped) return;
    const parentId = this.replica.families.parentIdOf(figure.row);
    figure.state = 'coming';
    step.entered.push(figure);
    if (parentId) step.parents.push([figure, parentId]);
  }

  received(row: Row, field: FieldLayout, tick: number, differs: boolean, edits: readonly Edit[] | undefined): void {
    const { replica } = this;
    const figure = this.scene.figures.get(row);
    if (!figure) return;
    const place = figure.table.places.get(field) as number;
    const track = figure.tracks[place];
    // Drawing must not go back to what the server had before this client's own value.
    if (row.overrides?.has(field)) this.hold(figure, field, row.overrides.get(field), tick);
    // A frame may say again what a later datagram has said.
    if (track && (differs || tick > track.lastTick)) {
      const { time } = this.player;
      const restedAt = this.restedAt(figure, field, track.lastTick, tick);
      // It sets off from what has been drawn at rest, and from the end of any silence that drawing is about to skip.
      const reached = restedAt < tick - 1 ? Math.max(time, Math.min(this.clock.renderTick, tick - 1)) : time;
      track.record(replica, tick, time, restedAt, reached > restedAt && reached < tick ? reached : restedAt);
    }
    // The edits to one that this client writes build on entries that the figure never had.
    if (differs && !(edits && figure.wasMine && field.writable))
      this.stepAt(tick).changes.push(figure, place, track ? undefined : (edits ?? receivedValue(replica, row, field)));
  }

  applied({ entered, transferred, leaving, parents, confirmed, hadTeamFields }: PacketOutcome): void {
    const { replica, scene, player } = this;
    const { tick } = replica;
    for (const [before, netId] of confirmed ?? []) {
      const view = scene.byNetId.get(before);
      if (view && scene.byNetId.delete(before)) scene.byNetId.set(netId, view);
    }
    for (const row of entered) if (!row.table.isSkipped) this.enter(this.add(row, tick), this.stepAt(tick));
    if (transferred.length > 0 || hadTeamFields)
      for (const row of new Set([...transferred, ...(hadTeamFields?.keys() ?? [])]))
        this.transfer(scene.figures.get(row), tick);
    for (const [row, parentId] of parents ?? []) {
      const figure = scene.figures.get(row);
      if (figure) this.stepAt(tick).parents.push([figure, parentId]);
    }
    for (const row of leaving) {
      const figure = scene.figures.get(row);
      if (!figure || !row.leaving) continue;
      for (const field of row.table.fields)
        if (isOwn(row, field)) this.hold(figure, field, storedValue(replica, row, field), Infinity);
      // If it moved on this tick and may be seen where it got to, then a segment has just said so.
      this.halted(row, tick - 1);
      if (row.slot > 0 && row.slot !== PROVISIONAL_SLOT) this.stepAt(tick).leaving.push([figure, row.leaving]);
    }
    for (const row of entered) if (!row.table.isSkipped) player.onArrive.call(replica.report, row);
  }

  halted(row: Row, tick: number): void {
    for (const track of this.scene.figures.get(row)?.tracks ?? []) if (track instanceof SegmentTrack) track.halt(tick);
  }

  /** Only this client has had such an entity, so no tick says when it ends. */
  released(row: Row): void {
    const isOnlyHere = row.slot === 0 || row.slot === PROVISIONAL_SLOT;
    if (isOnlyHere && row.leaving && this.scene.figures.has(row)) this.player.hide(row, row.leaving);
  }

  private transfer(figure: Figure | undefined, tick: number): void {
    if (!figure) return;
    const { replica } = this;
    const { row } = figure;
    const step = this.stepAt(tick);
    step.owners.push([figure, { ownerId: row.ownerId, mine: row.mine, shared: row.shared }]);
    // An owner is not sent its own writes, so the past of those fields is not known.
    if (figure.wasMine && !row.mine) {
      row.table.fields.forEach((field, place) => {
        if (!field.writable) return;
        const stored = receivedValue(replica, row, field);
        if (!row.hides(field.section)) this.hold(figure, field, stored, tick);
        if (!figure.tracks[place])
          step.changes.push(figure, place, field.kind === 'collection' ? (stored as Collection).$asEdits() : stored);
      });
    }
    figure.wasMine = row.mine;
  }

  /** After a silence a field was at rest until the tick before, unless news of it may have been lost or held up. */
  private restedAt({ row }: Figure, field: FieldLayout, last: number, tick: number): number {
    const { arrivals } = this.replica;
    const { unreliable } = field.section;
    // A last move comes in a frame, perhaps before any datagram has shown that the ones since this field's last are lost.
    const mayBeLost = unreliable && row.leaving && arrivals.tick === last;
    const isShort = (tick - last) * this.clock.tickMs < SETTLE_SECONDS * 1000;
    const missed = unreliable ? arrivals.missedBefore(tick) : 0;
    const glides = isShort && (mayBeLost || (field.writable && row.ownerId));
    return Math.min(tick - 1, glides ? last : Math.max(last, tick - 1 - missed));
  }

  private hold(figure: Figure, field: FieldLayout, stored: unknown, until: number): void {
    (figure.held ??= new Map()).set(field, { stored: this.copyOf(figure, field, stored), until });
  }

  private copyOf(figure: Figure, field: FieldLayout, stored: unknown): unknown {
    if (field.kind !== 'collection' || !stored) return stored;
    const source = { context: this.replica.context, entityOf: this.scene.entityOf };
    const copy = makeCollection(source, NO_EDITOR, figure.row, field, figure);
    for (const edit of (stored as Collection).$asEdits()) copy.$apply(edit);
    return copy;
  }
}
