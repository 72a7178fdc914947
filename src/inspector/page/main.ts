import { ApiError, forgetToken, get, hasToken, keepToken, takeTokenFromLink } from './api.ts';
import { byId, show, showOptions } from './dom.ts';
import { showDetail, showEntities } from './entities.ts';
import { whole } from './format.ts';
import { entityAt, showMap } from './map.ts';
import { showRefusals, showTiles } from './overview.ts';
import { showPlayers } from './players.ts';
import { showTickTimes } from './plot.ts';
import type { EntityDetail, EntityPage, Overview, RoomSummary, Sight } from './reports.ts';
import { showTraffic } from './traffic.ts';

const REFRESH_MS = 1000;
/** After a slow scan the page waits this many times as long, so a huge room gives it little of its time. */
const REST_FACTOR = 10;
const LONGEST_REST_MS = 10_000;
/** Rates are taken over this long. */
const RATE_MS = 5000;
const ABOUT_A_PLAYER = { owned: 'Owned by', seen: 'Seen by', unseen: 'Not seen by' };

/** What the reader has chosen in one room. */
class Visit {
  readonly roomId: string;
  readonly overviews: Overview[] = [];
  /** Where each page of entities started, up to the one on show. */
  pages = [0];
  nextPage: number | null = null;
  firstPlayer = 0;
  playersOnAPage = 0;
  scanMs = 0;
  player: number | undefined;
  entity: number | undefined;

  constructor(roomId: string) {
    this.roomId = roomId;
  }
}

let visit = new Visit('');
let timer: ReturnType<typeof setTimeout> | undefined;
let refreshing = false;
let changedMeanwhile = false;

const valueIn = (id: string): string => byId<HTMLInputElement>(id).value;

function showScreen(screen: 'gate' | 'vacant' | 'room'): void {
  for (const id of ['gate', 'vacant', 'room']) byId(id).hidden = id !== screen;
  byId('controls').hidden = screen !== 'room';
}

function showFilters({ archetypes, scopes }: Overview, { chosen }: Sight): void {
  showOptions('archetype', [['', 'Every archetype'], ...archetypes.map(({ name }) => [name, name] as const)]);
  showOptions('scope', [
    ['', 'Every scope'],
    ...scopes.map(({ id, name }) => [id, name] as const),
    ['player', 'player'],
  ]);
  showOptions('only', [
    ['', 'Any owner'],
    ['serverOwned', 'Owned by the server'],
    ['playerOwned', 'Owned by a player'],
    ...(chosen
      ? Object.entries(ABOUT_A_PLAYER).map(([value, label]) => [value, `${label} ${chosen.name}`] as const)
      : []),
  ]);
}

async function showRoom(): Promise<void> {
  const path = `rooms/${encodeURIComponent(visit.roomId)}`;
  const { player, entity, firstPlayer, pages, overviews } = visit;
  const common = { archetype: valueIn('archetype'), scope: valueIn('scope'), player };
  const [overview, sight, page, detail] = await Promise.all([
    get<Overview>(path),
    get<Sight>(`${path}/sight`, { ...common, firstPlayer }),
    get<EntityPage>(`${path}/entities`, {
      ...common,
      only: valueIn('only'),
      text: valueIn('text'),
      from: pages.at(-1),
    }),
    entity === undefined ? null : get<EntityDetail | null>(`${path}/entities/${entity}`),
  ]);
  // After a pause, the server may have stopped counting for a while.
  if (overview.atMs - (overviews.at(-1)?.atMs ?? 0) > 2 * LONGEST_REST_MS) overviews.length = 0;
  overviews.push(overview);
  while (overviews.length > 2 && overview.atMs - overviews[1].atMs > RATE_MS) overviews.shift();
  if (!changedMeanwhile) visit.firstPlayer = sight.firstPlayer;
  visit.scanMs = Math.max(sight.scanMs, page.scanMs);
  visit.playersOnAPage = sight.playersOnAPage;
  visit.nextPage = changedMeanwhile ? null : page.next;
  showScreen('room');
  showTiles(overview, overviews[0]);
  showMap(sight, overview, entity);
  showPlayers(sight, overview);
  showTickTimes(overview);
  showFilters(overview, sight);
  showEntities(page, overview, entity);
  showDetail(entity, detail, overview);
  showTraffic(overview, overviews[0]);
  showRefusals(overview);
  show('entities-page', `Page ${pages.length}`);
  byId<HTMLButtonElement>('entities-back').disabled = pages.length === 1;
  byId<HTMLButtonElement>('entities-on').disabled = page.next === null;
}

async function showServer(): Promise<void> {
  const rooms = await get<RoomSummary[]>('rooms');
  const label = ({ name, roomId, clients, entities }: RoomSummary): string =>
    `${name} ${roomId} · ${whole(clients)} connected · ${whole(entities)} entities`;
  showOptions(
    'rooms',
    rooms.map((room) => [room.roomId, label(room)]),
  );
  if (valueIn('rooms') !== visit.roomId) {
    visit = new Visit(valueIn('rooms'));
    byId<HTMLFormElement>('filters').reset();
  }
  if (rooms.length > 0) await showRoom();
  else showScreen('vacant');
}

/** One refresh runs at a time. A call during it has another follow at once. */
async function refresh(): Promise<void> {
  changedMeanwhile = refreshing;
  if (refreshing) return;
  clearTimeout(timer);
  if (!hasToken()) return showScreen('gate');
  refreshing = true;
  try {
    await showServer();
    show('problem');
  } catch (error) {
    const status = error instanceof ApiError ? error.status : 0;
    if (status === 401) forgetToken();
    // A room that has just closed is no problem: the next list of rooms will not have it.
    show('problem', status === 401 ? 'That token is wrong.' : status !== 404 && `No news: ${(error as Error).message}`);
  }
  refreshing = false;
  if (changedMeanwhile || !hasToken()) return refresh();
  if (byId<HTMLInputElement>('live').checked && !document.hidden)
    timer = setTimeout(refresh, Math.min(LONGEST_REST_MS, Math.max(REFRESH_MS, visit.scanMs * REST_FACTOR)));
}

function togglePlayer(netId: number): void {
  visit.player = visit.player === netId ? undefined : netId;
  if (!(valueIn('only') in ABOUT_A_PLAYER)) return;
  visit.pages = [0];
  if (visit.player === undefined) byId<HTMLSelectElement>('only').value = '';
}

/** Refreshes after `change`, unless it returns false. */
function on<Type extends keyof HTMLElementEventMap>(
  id: string,
  type: Type,
  change: (event: HTMLElementEventMap[Type]) => unknown = () => {},
): void {
  byId(id).addEventListener(type, (event) => {
    if (type === 'submit') event.preventDefault();
    if (change(event) !== false) void refresh();
  });
}

on('gate', 'submit', () => {
  keepToken(valueIn('token'));
  byId<HTMLFormElement>('gate').reset();
});
on('controls', 'change');
on('filters', 'submit');
on('filters', 'input', () => (visit.pages = [0]));
on('entities-back', 'click', () => visit.pages.length > 1 && visit.pages.pop());
on('entities-on', 'click', () => {
  if (visit.nextPage !== null) visit.pages.push(visit.nextPage);
  visit.nextPage = null;
});
on('players-back', 'click', () => (visit.firstPlayer = Math.max(0, visit.firstPlayer - visit.playersOnAPage)));
on('players-on', 'click', () => (visit.firstPlayer += visit.playersOnAPage));
on('detail-close', 'click', () => (visit.entity = undefined));
on('map', 'click', (event) => (visit.entity = entityAt(event)));
on('room', 'click', ({ target }) => {
  const { player, entity } = (target as Element).closest<HTMLElement>('[data-player], [data-entity]')?.dataset ?? {};
  if (entity) visit.entity = Number(entity);
  if (player) togglePlayer(Number(player));
  return Boolean(entity ?? player);
});

function open(): void {
  takeTokenFromLink();
  void refresh();
}

addEventListener('hashchange', open);
document.addEventListener('visibilitychange', () => byId<HTMLInputElement>('live').checked && refresh());
open();
