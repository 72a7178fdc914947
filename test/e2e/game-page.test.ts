// The example game's page in Chromium. Its rooms run in this process, with no creatures or bots, so a test sets its scene.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join as joinPath } from 'node:path';
import { matchMaker } from '@colyseus/core';
import type { Browser } from 'playwright-core';
import { Player } from 'shapewire';
import { join } from 'shapewire/client';
import { serve } from 'shapewire/server';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { rooms } from '../../rooms/arena.ts';
import { buildPage } from '../../rooms/build-page.ts';
import { Body, Crate, Creature, Emoted, game, Hit } from '../../shapes/index.ts';
import { CAMP, distance } from '../../shapes/map.ts';
import { GATES } from '../../shapes/places.ts';
import { launchBrowser, openPage } from '../support/browser.ts';
import { openPlainTab } from '../support/plain-tab.ts';
import { freePort } from '../support/processes.ts';

const poll = (read) => expect.poll(read, { timeout: 60_000, interval: 30 });
const spot = (x: number, z: number) => ({ x, y: 0, z });
const [TO_CAVERN, TO_DUNES] = GATES.meadow.map(({ x, z }) => spot(x, z));
const IDS = '({ roomId: room.roomId, sessionId: room.sessionId })';
const DESKTOP = { viewport: { width: 800, height: 640 } };
const phone = (width: number, height: number) => ({ viewport: { width, height }, hasTouch: true, isMobile: true });

const folder = mkdtempSync(joinPath(tmpdir(), 'shapewire-page-'));
let server: Awaited<ReturnType<typeof serve>>;
let browser: Browser;
let debuggingPort: number;

const quiet = (Room) =>
  class extends Room {
    // Or a page that was dropped from an empty room would re-enter its world by itself.
    autoDispose = false;
    onCreate() {
      super.onCreate();
      for (const body of [...this.world.query(Body)]) this.world.delete(body);
    }
    onDrop(client) {
      super.onDrop(client);
      if (this.playerOf(client).name === 'Forgotten') this.allowReconnection(client, 0.1);
    }
  };

beforeAll(async () => {
  await buildPage(joinPath(folder, 'public'));
  server = await serve({
    rooms: { arena: quiet(rooms.arena), dunes: quiet(rooms.dunes) },
    publicDir: joinPath(folder, 'public'),
    signals: false,
    env: { PORT: '0', HOST: '127.0.0.1', LOG_LEVEL: 'error', DATABASE_URL: `sqlite:${joinPath(folder, 'game.db')}` },
  });
  debuggingPort = await freePort();
  browser = await launchBrowser([`--remote-debugging-port=${debuggingPort}`]);
});

afterAll(async () => {
  await browser?.close();
  await server?.close();
  rmSync(folder, { recursive: true });
});

/** The server's side of a client, in whichever room has it now. */
function serverSideOf({ roomId, sessionId }) {
  const room = matchMaker.getLocalRoomById(roomId);
  const player = [...room.world.query(Player)].find((each) => each.sessionId === sessionId);
  const { character } = player;
  const put = (shape, values) => room.world.create(shape, values, { scope: character.scope });
  return { room, player, character, put, goTo: (to) => room.world.teleport(character, to) };
}

/** A toast fades, so each is noted as it appears, from before the page's own script runs. */
function noteToasts() {
  window.told = [];
  new MutationObserver((changes) => {
    for (const { target, addedNodes } of changes)
      if (target.id === 'toasts') window.told.push(...[...addedNodes].map((node) => node.textContent));
  }).observe(document, { childList: true, subtree: true });
}

/** The page, which may not have joined yet. */
async function visit(name: string, settings: object = DESKTOP) {
  const context = await browser.newContext(settings);
  await context.addInitScript(noteToasts);
  const { page, errors } = await openPage(context, `${server.url}/?name=${encodeURIComponent(name)}`);
  onTestFinished(async () => {
    if (!page.isClosed()) await page.evaluate('window.room?.leave()');
    await context.close();
  });
  return {
    ...{ page, context, errors },
    real: async () => serverSideOf(await page.evaluate(IDS)),
    told: (): Promise<string[]> => page.evaluate('told'),
    tells: (text: string) => poll(() => page.evaluate('told')).toContain(text),
    shows: (selector: string, text: string) =>
      poll(async () => (await page.isVisible(selector)) && page.innerText(selector)).toContain(text),
  };
}

async function openTab(name: string, settings?: object) {
  const tab = await visit(name, settings);
  await poll(() => tab.page.evaluate('window.room?.synced')).toBe(true);
  return { ...tab, ...(await tab.real()) };
}

async function joinFromNode(name: string, position) {
  const client = await join(game, server.url, 'arena', { options: { name }, datagrams: false });
  onTestFinished(() => client.leave());
  const side = serverSideOf(client);
  side.goTo(position);
  const words = [];
  client.on(Emoted, ({ word }) => words.push(word));
  return { client, words, ...side };
}

/** The texts on the canvas in one whole frame. */
const drawnTexts = (page): Promise<string[]> =>
  page.evaluate(async () => {
    const texts = [];
    CanvasRenderingContext2D.prototype.fillText = (text) => texts.push(text);
    for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame);
    return texts;
  });

describe('with keys and a mouse', () => {
  it('a player walks, clicks the map straight after a key, shoots from outside the camp only, and emotes', async () => {
    const { page, character, goTo, tells, errors } = await openTab('Ada');
    const target = await joinFromNode('Target', spot(9, 4));
    await page.keyboard.down('d');
    await poll(() => character.position.x).toBeGreaterThan(4.5);
    // In one task, so that no frame comes between the release and the click.
    await page.evaluate(() => {
      const map = document.getElementById('minimap');
      const { x, y, width, height } = map.getBoundingClientRect();
      dispatchEvent(new KeyboardEvent('keyup', { code: 'KeyD' }));
      map.dispatchEvent(new PointerEvent('pointerdown', { clientX: x + width / 2, clientY: y + height / 2 }));
    });
    await poll(() => distance(character.position, CAMP)).toBeLessThan(1.5);
    await poll(() => character.goal).toBeNull();

    await page.mouse.click(400, 450);
    await tells('Step out of the camp to shoot');
    await poll(() => character.aim).toBeCloseTo(Math.PI / 2, 1);
    goTo(spot(9, 0));
    await page.mouse.down();
    await poll(() => page.evaluate('room.player.targetIds')).toContain(target.character.netId);
    await page.mouse.up();

    await page.keyboard.press('x');
    await poll(() => target.words).toEqual(['Help!']);
    await page.fill('#latency', '400');
    await poll(async () => Number.parseInt(await page.textContent('#ping'), 10)).toBeGreaterThan(300);
    expect(errors).toEqual([]);
  });

  it('a crate in a gate is carried to the dunes and paid for, and the player reads only the game’s words', async () => {
    const { page, goTo, put, shows, told, tells, errors } = await openTab('Ada');
    goTo(TO_DUNES);
    put(Crate, { position: TO_DUNES, worth: 30 });
    await shows('#crate', 'Pick up the crate (30 gold)');
    await shows('#gate', 'Enter the dunes');
    await page.keyboard.press('e');
    await shows('#crate', 'Drop the crate');
    await page.keyboard.press('f');
    await shows('#area', 'DUNES');
    await shows('#gate', 'Enter the meadow');
    await page.click('#minimap');
    await shows('#gold', '80');

    await page.keyboard.press('2');
    await tells('A sword costs 100 gold');
    // The engine refuses most of these for their rate.
    await page.evaluate("for (let i = 0; i < 20; i++) room.send('Shoot', { x: 0, z: 0 })");
    await page.evaluate(() => {
      const box = document.getElementById('name');
      for (let i = 0; i < 9; i++) {
        box.focus();
        box.value = `Ada ${i}`;
        box.blur();
      }
    });
    await tells('Not so fast');
    expect([...new Set(await told())].filter((text) => !text.startsWith('Hunt'))).toEqual([
      'Achievement: Voyager',
      'Achievement: Courier',
      'A sword costs 100 gold',
      'Not so fast',
    ]);
    expect(errors).toEqual([]);
  });

  it('the keys go back to the game after the name box, a button and a slider', async () => {
    const { page, player, character, tells, shows, errors } = await openTab('x'.repeat(33));
    await tells('A name has at most 32 characters');
    const walksWith = async (key) => {
      const { x } = character.position;
      await page.keyboard.down(key);
      await poll(() => character.position.x).not.toBe(x);
      await page.keyboard.up(key);
    };
    const type = async (text, key) => {
      await page.evaluate('told.length = 0');
      await page.fill('#name', text);
      await page.keyboard.press(key);
    };
    for (const [text, key, told] of [
      [' Lovelace ', 'Enter'],
      ['Lovelace', 'Enter'],
      ['Byron', 'Escape'],
      [' ', 'Enter', 'A name cannot be empty'],
      ['y'.repeat(33), 'Enter', 'A name has at most 32 characters'],
    ]) {
      await type(text, key);
      if (told) await tells(told);
      await walksWith(character.position.x > 0 ? 'a' : 'd');
      await poll(async () => [await page.inputValue('#name'), player.name]).toEqual(['Lovelace', 'Lovelace']);
    }

    await page.click('#buy-potion');
    await page.keyboard.press('Space');
    await page.keyboard.press('Enter');
    await page.click('text=Latency', { position: { x: 5, y: 5 } });
    await walksWith('ArrowRight');
    await page.evaluate("room.call('PutDown')"); // It is answered after all that came before it.
    expect([await page.inputValue('#latency'), player.potions]).toEqual(['0', 1]);

    // For someone who has no mouse, a button that is tabbed to still works.
    await page.focus('#buy-potion');
    await page.keyboard.press('Space');
    await shows('#potions', '2');
    expect(errors).toEqual([]);
  });

  it('a player who has closed their tab looks away, and is offered no crate; an emote ends without its sender', async () => {
    const [ada, grace] = [await openTab('Ada'), await openTab('Grace')];
    for (const { goTo } of [ada, grace]) goTo(spot(9, 0));
    ada.room.world.attach(ada.put(Crate, { worth: 30 }), ada.character);
    await ada.shows('#give', 'Hand it to Grace');
    await ada.shows('#crate', 'Drop the crate');
    await ada.page.evaluate("void room.on('Emoted', () => (window.emoted = true))");
    await grace.page.keyboard.press('z');
    await poll(() => ada.page.evaluate('window.emoted')).toBe(true);
    await grace.page.close();
    onTestFinished(() => grace.player.exists && grace.room.kickClient(grace.player.sessionId));

    await ada.shows('#players .away', 'Grace');
    await poll(() => ada.page.isVisible('#give')).toBe(false);
    await poll(() => drawnTexts(ada.page)).toContain('Grace (away)');
    await poll(() => drawnTexts(ada.page)).not.toContain('Hello!');
    expect(ada.errors).toEqual([]);
  });
});

describe('a page whose session is over', () => {
  it('says why after a long drop, joins again by itself, and has each control once', async () => {
    const { page, context, player, shows, tells, real } = await openTab('Forgotten');
    await page.keyboard.press('1');
    await shows('#gold', '40');
    await page.route('**/matchmake/joinOrCreate/*', (route) => route.abort());
    await context.setOffline(true);
    await page.evaluate('room.drop()');
    await shows('#banner', 'You are offline. Reconnecting…');
    await poll(() => player.exists).toBe(false);
    await context.setOffline(false);
    await shows('#banner', 'The server is not answering. Reconnecting…');
    await page.unrouteAll();
    await tells('You are back in the game');
    expect(await page.isVisible('#banner')).toBe(false);

    const back = await real();
    await page.keyboard.press('1');
    await page.keyboard.down('d');
    await poll(() => back.character.position.x).toBeGreaterThan(5);
    await page.evaluate("room.call('PutDown')");
    expect([back.player.name, back.player.potions]).toEqual(['Forgotten', 2]);
  });

  it('does not take its account back from another window until it is asked to', async () => {
    const { page, shows } = await openTab('Ada');
    const token = await page.evaluate("localStorage.getItem('arena-guest-1')");
    const other = await join(game, server.url, 'arena', { token, datagrams: false });
    await shows('#banner', 'You are now playing in another window.');
    await page.click('#reload');
    await poll(() => other.status).toBe('closed');
    await shows('#gold', '50');
  });

  it('reloads when its script no longer fits the server', async () => {
    const { page, room, player, shows } = await openTab('Ada');
    const reloaded = page.waitForEvent('load');
    room.kickClient(player.sessionId, 4400, 'catalogMismatch');
    await reloaded;
    await shows('#gold', '50');
  });
});

it('a page is told that the game is full, and joins once a seat is free', async () => {
  const [{ room, client }] = [await joinFromNode('First', spot(0, 0)), await joinFromNode('Second', spot(0, 0))];
  const { maxClients } = room;
  onTestFinished(() => room.setMatchmaking({ maxClients }));
  await room.setMatchmaking({ maxClients: 2 });
  const { page, shows } = await visit('Third');
  await shows('#banner', 'The game is full, or is starting up. Waiting for a seat…');
  await client.leave();
  await shows('#players', 'Third');
  expect(await page.isVisible('#banner')).toBe(false);
});

it('a hidden tab lets go of its keys, walks on to a click, and has its news waiting', async () => {
  const other = await openPlainTab(debuggingPort, 'about:blank');
  const { send, evaluate } = await openPlainTab(debuggingPort, server.url);
  await poll(() => evaluate('window.room?.synced')).toBe(true);
  onTestFinished(() => evaluate('room.leave()'));
  const { room, player, character, goTo, put } = serverSideOf(await evaluate(IDS));
  const setHidden = async (hidden: boolean) => {
    await (hidden ? other.send : send)('Page.bringToFront');
    await poll(() => evaluate('document.hidden')).toBe(hidden);
  };
  const hold = (code: string) => send('Input.dispatchKeyEvent', { type: 'keyDown', code });

  goTo(spot(-40, 0));
  await hold('KeyW');
  await poll(() => character.position.z).toBeLessThan(0);
  await setHidden(true);
  await setHidden(false);
  const map = await evaluate("document.getElementById('minimap').getBoundingClientRect().toJSON()");
  const click = { x: map.x + map.width / 2, y: map.y + map.height / 2, button: 'left', clickCount: 1 };
  for (const type of ['mousePressed', 'mouseReleased']) await send('Input.dispatchMouseEvent', { type, ...click });
  await poll(() => character.goal !== null || distance(character.position, CAMP) < 1.5).toBe(true);
  await setHidden(true);
  await poll(() => character.goal === null && distance(character.position, CAMP) < 1.5).toBe(true);

  goTo(spot(9, 0));
  [player.potions, character.maxHealth] = [1, 10_000];
  const creature = put(Creature, { position: spot(10, 0) });
  const notes = () =>
    evaluate(`[...document.querySelectorAll('#toasts p')]
      .map((note) => [note.textContent, getComputedStyle(note).animationPlayState])`);
  for (const text of [
    'A potion saved you. You have 0 left',
    'A creature knocked you out. You lost 25 gold, and woke in the camp',
  ]) {
    character.health = 1;
    await poll(notes).toContainEqual([text, 'paused']);
  }
  room.world.delete(creature);

  await setHidden(false);
  expect(await evaluate('[document.body.className, room.status]')).toEqual(['', 'connected']);
  await hold('KeyD');
  await poll(() => character.position.x).toBeGreaterThan(5);
});

it('on a phone two thumbs walk and shoot, and crates, gates, emotes and the shop are a tap away', async () => {
  const { page, context, player, character, goTo, put, shows, errors } = await openTab('Ada', phone(360, 640));
  const friend = await joinFromNode('Friend', spot(9, 3));
  friend.character.health = friend.character.maxHealth = 10_000;
  const session = await context.newCDPSession(page);
  const finger = async (id: number, selector: string, dx = 0, dy = 0) => {
    const { x, y, width, height } = await page.locator(selector).boundingBox();
    return { id, x: x + width / 2 + dx, y: y + height / 2 + dy };
  };
  const touch = (type, ...touchPoints) => session.send('Input.dispatchTouchEvent', { type, touchPoints });
  await shows('#help', 'Drag the sticks');
  expect(await page.locator('#prompts button:visible').count()).toBe(0);

  goTo(spot(0, 8));
  await touch('touchStart', await finger(0, '#walk-stick'));
  const left = await finger(0, '#walk-stick', 90, 0);
  await touch('touchMove', left);
  await poll(() => character.position.x).toBeGreaterThan(0.5);
  const right = await finger(1, '#shoot-stick', 0, -40);
  await touch('touchStart', left, right);
  await poll(() => character.aim).toBeCloseTo(-Math.PI / 2, 1);
  await touch('touchStart', left, right, await finger(2, '#emote-2'));
  await poll(() => friend.words).toEqual(['Thanks!']);
  await touch('touchEnd');
  await page.tap('#minimap');
  await poll(() => character.goal === null && distance(character.position, CAMP) < 2).toBe(true);

  goTo(spot(9, 7));
  const hit = new Promise((resolve) => friend.client.on(Hit, resolve));
  await touch('touchStart', right);
  await hit;
  await touch('touchEnd');

  for (const each of [{ goTo }, friend]) each.goTo(TO_CAVERN);
  const crate = put(Crate, { position: TO_CAVERN, worth: 30 });
  await page.tap('#crate');
  await page.tap('#give');
  await poll(() => crate.parent?.netId).toBe(friend.character.netId);
  await poll(() => page.isVisible('#give')).toBe(false);
  await page.tap('#gate');
  await shows('#area', 'CAVERN');
  expect(player.potions).toBe(0);
  await page.tap('#buy-potion');
  await shows('#gold', '40');
  await page.tap('#emote-0');
  await page.evaluate("room.call('PutDown')");
  expect([player.potions, errors]).toEqual([1, []]);
});

it.each([
  ['a mouse', DESKTOP, ['1280x720', '700x600', '700x400', '360x640']],
  ['touch', phone(360, 640), ['320x568', '360x640', '640x360', '844x390', '700x1000', '820x1100']],
])('with %s and all panels up, none covers another or the player, and the help shows', async (_, settings, sizes) => {
  const long = 'W'.repeat(32);
  const { page, room, character, player, goTo, put, shows } = await openTab(long, settings);
  for (let i = 0; i < 5; i++) await joinFromNode(long, TO_CAVERN);
  goTo(TO_CAVERN);
  room.world.attach(put(Crate, { worth: 30 }), character);
  Object.assign(player, { balance: 99, potions: 12 });
  for (const id of ['#crate', '#give', '#gate']) await page.waitForSelector(id);
  await page.evaluate("document.getElementById('network').open = true");
  await page.evaluate("document.body.classList.add('unseen')"); // The toast then stays.
  await page.keyboard.press('2');
  await shows('#toasts', 'A sword costs');

  for (const size of sizes) {
    const [width, height] = size.split('x').map(Number);
    await page.setViewportSize({ width, height });
    await poll(() => page.evaluate('[innerWidth, innerHeight]')).toEqual([width, height]);
    await shows('#help', settings.hasTouch ? 'Drag the sticks' : 'WASD');
    const faults = await page.evaluate(() => {
      const parts = [...document.querySelectorAll('#left, #map, #notes, #help, .stick, #prompts button, #bar button')]
        .filter((each) => each.checkVisibility())
        .map((each) => [each.id, each.getBoundingClientRect()]);
      const player = ['the player', new DOMRect(innerWidth / 2 - 10, innerHeight / 2 - 10, 20, 20)];
      const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      return parts.flatMap(([id, box], i) => [
        ...(box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > innerHeight
          ? [`${id} is cut off`]
          : []),
        ...[...parts.slice(i + 1), ...(id === 'notes' ? [] : [player])]
          .filter(([, other]) => meet(box, other))
          .map(([other]) => `${id} covers ${other}`),
      ]);
    });
    expect.soft(faults, size).toEqual([]);
  }
});
