// Faults for `npm run soak -- --plant NAME`.

import { Refusals } from '../../client-sdk/outbox/refusals.ts';
import { ReliableStream } from '../../client-sdk/outbox/stream.ts';
import { Writes } from '../../client-sdk/outbox/writes.ts';
import { Predictor } from '../../client-sdk/prediction/predictor.ts';
import { Seat } from '../../src/colyseus/seat.ts';
import { Connections } from '../../src/engine/connections.ts';
import { Answers } from '../../src/gate/answers.ts';
import { EntityChecks } from '../../src/gate/entity-checks.ts';
import { History } from '../../src/gate/history.ts';
import { InputQueue } from '../../src/gate/input-queue.ts';
import { Rewind } from '../../src/gate/rewind.ts';
import { InboundStream } from '../../src/gate/streams.ts';
import { Journal } from '../../src/replication/catch-up/journal.ts';
import { PageRecords } from '../../src/replication/catch-up/page-records.ts';
import { Events } from '../../src/replication/delivery/events.ts';
import { Notes } from '../../src/replication/delivery/notes.ts';
import { TeamFields } from '../../src/replication/delivery/team-fields.ts';
import { Viewer } from '../../src/replication/delivery/viewer.ts';
import { Encoders } from '../../src/replication/encode/encoders.ts';
import { Parents } from '../../src/replication/encode/parents.ts';
import { Carriers } from '../../src/replication/interest/carriers.ts';
import { Placement } from '../../src/replication/interest/placement.ts';
import { Downlink } from '../../src/room/downlink.ts';
import { Joins } from '../../src/room/joins.ts';
import { Teams } from '../../src/room/teams.ts';
import { EntityStore } from '../../src/world/store.ts';
import { Table } from '../../src/world/table.ts';
import { UndoLog } from '../../src/world/undo-log.ts';
import { breakMethod, faultIn, type Plant } from '../support/planting.ts';
import { FORGIVEN_TICKS } from './hindsight.ts';

const nothing = () => {};

export const NETWORK_PLANTS: Record<string, Plant> = {
  'server-never-settles': faultIn(Encoders, 'drain', /differences on tick/, (_, drain, rows, sink) => {
    const drained = drain(rows, sink);
    if (rows.plan.model.name === 'Crate') rows.clearDirty();
    return drained;
  }),
  'client-never-settles': faultIn(Writes, 'flush', /differences on tick/, (_, flush, _now, settle) => flush(0, settle)),
  'epoch-unchecked': faultIn(EntityChecks, 'whyNotOwned', /from an earlier epoch landed/, (_, whyNot, ...claim) => {
    const denial = whyNot(...claim);
    return denial?.code === 'staleEpoch' ? undefined : denial;
  }),
  'scopes-ignored': faultIn(Placement, 'scopeOf', /may not see it|hidden text/, () => 0),

  'parents-audience-ignored': faultIn(
    Placement,
    'audienceOf',
    /may not see it|hidden text/,
    ({ store }, sound, slot) => (store.tree.parentOf(slot) !== 0 && store.audienceAt(slot) === 0 ? 0 : sound(slot)),
  ),
  'children-left-behind': faultIn(Carriers, 'find', /may not see it|hidden text|is in its bucket/, nothing),
  'new-parent-not-caught-up': faultIn(Parents, 'changedAfter', /wrong parent/, () => false),

  'team-datagrams-to-all': faultIn(
    TeamFields,
    'giveToTeam',
    /hidden text/,
    ({ parts }, give, slot, buffer, ...rest) => {
      if (buffer === parts.records) give(slot, buffer, ...rest);
      else for (const viewer of parts.published.bucketOf(slot).watchers) buffer.give(rest[0], viewer);
    },
  ),
  'team-fields-in-all-pages': faultIn(
    PageRecords,
    'closeOwned',
    /hidden text|another team's/,
    (_, close, slot, start, shared) => close(slot, start, shared),
  ),
  'team-events-to-all': faultIn(Teams, 'membersOf', /hidden text/, (teams) => [...teams.ofPlayers.keys()]),
  'former-team-remembered': faultIn(Notes, 'noteParting', /another team's/, nothing),
  'team-news-not-journalled': faultIn(Journal, 'noteTeamNews', /differences on tick|do not fit/, nothing),

  'acknowledgements-ignored': faultIn(Downlink, 'acknowledge', /Still waiting|not back in step|closed for/, nothing),
  'never-back-in-step': faultIn(Viewer, 'catchUp', /not back in step/, nothing),
  'arrivals-not-journalled': faultIn(
    Journal,
    'noteArrival',
    /differences on tick|unknown entity|fits no entity/,
    nothing,
  ),

  'joining-player-shown': faultIn(Joins, 'hides', /may not see it|hidden text/, () => false),
  'leave-after-failed-join': faultIn(Seat, 'join', /whose onJoin had not finished/, (seat, join, onJoin) => {
    Object.defineProperty(seat, 'joined', { value: Promise.resolve(true) });
    return join(onJoin);
  }),
  'failed-join-keeps-entities': faultIn(Joins, 'end', /left an entity behind/, (_, end, session) => {
    const loans = end(session);
    return { ...loans, owners: { get: (entity) => loans.owners.get(entity) ?? null } };
  }),
  'failed-join-keeps-loans': faultIn(Joins, 'noteTransfer', /did not hand back/, nothing),

  'no-last-frame': faultIn(Connections, 'finish', /without its last event/, (connections, _, connection) =>
    connections.close(connection),
  ),
  'inexact-last-frame': faultIn(Encoders, 'beginTick', /without its last state/, (_, begin) => begin(false)),
  'no-last-reply': faultIn(Answers, 'reply', /without its last reply/, (_, reply, origin, ...answer) => {
    if (origin.connection.isOpen) reply(origin, ...answer);
  }),

  'failure-not-undone': faultIn(UndoLog, 'rollBack', /left its mark/, nothing),
  'undone-events-sent': faultIn(Events, 'emit', /an event came twice/, (events, emit, ...event) => {
    const log = events.parts.store.undoLog;
    const { isOpen } = log;
    log.isOpen = false;
    emit(...event);
    log.isOpen = isOpen;
  }),

  'input-runs-twice': faultIn(InputQueue, 'add', /ran after input/, (_, add, queued) => {
    for (let times = queued.number % 20 === 0 ? 2 : 1; times > 0; times--) add(queued);
  }),
  'prediction-uncorrected': faultIn(Predictor, 'acknowledge', /predicts/, (_, acknowledge, ack) => {
    if (ack.applied < 20) acknowledge(ack);
  }),
  'rewind-ignored': faultIn(Rewind, 'allowedTime', /asSeen gave/, (_, allowed) => allowed(undefined)),
  'rewind-uncapped': faultIn(Rewind, 'allowedTime', /asSeen gave/, (_, allowed, claimed) =>
    allowed(claimed, FORGIVEN_TICKS + 1),
  ),
  'history-a-tick-late': faultIn(History, 'at', /asSeen gave/, (_, at, row, tick) => at(row, tick - 1)),

  'dead-reference-indexed': faultIn(Table, 'reindex', /index/, (_, reindex, row, column, stored) => {
    if (stored) reindex(row, column, stored);
  }),
  'dead-reference-not-derived': {
    symptom: /a computed value of \d+ disagrees/,
    plant() {
      const cleared = [];
      breakMethod(Table, 'clearDead', (table, clear, row, column) => {
        clear(row, column);
        cleared.push({ table, row, column });
      });
      breakMethod(EntityStore, 'derive', (_, derive) => {
        for (const { table, row, column } of cleared) table.ints[row * table.plan.ints + column.wordAt] &= ~column.bit;
        derive();
        for (const { table, row, column } of cleared.splice(0)) table.flagWritten(row, column);
      });
    },
  },

  'replay-repeats': faultIn(ReliableStream, 'conclude', /ran twice/, (_, conclude, taken) =>
    conclude(Math.max(0, taken - 1)),
  ),
  'replay-reversed': faultIn(ReliableStream, 'replay', /ran after deed/, (stream, replay) => {
    stream.tail.reverse();
    replay();
  }),
  'replay-forgets-commands': faultIn(ReliableStream, 'replay', /commands of \w+ did not run/, (stream, replay) => {
    stream.tail = stream.tail.filter(({ packet }) => packet.kind !== 'command');
    replay();
  }),
  'replay-goes-on': faultIn(InboundStream, 'breakReplay', /ran without the write before it/, nothing),
  'refused-write-untold': faultIn(Refusals, 'tell', /write \d+ of \w+ did not run/, (_, tell, subject, ...refusal) => {
    if (subject !== 'MainCharacter') tell(subject, ...refusal);
  }),
  'skips-untold': faultIn(Refusals, 'tell', /did not run/, (_, tell, subject, refusal, ...rest) => {
    if (refusal.code !== 'skipped') tell(subject, refusal, ...rest);
  }),
};
