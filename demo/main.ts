import { guestToken } from 'shapewire/client';
import { stayConnected } from './connection.ts';
import { Controls } from './controls.ts';
import { byId, toast } from './dom.ts';
import { startHud } from './hud.ts';
import { startInteraction } from './interaction.ts';
import { checkName, startNameBox } from './name-box.ts';
import { startNetworkPanel } from './network-panel.ts';
import { startNotices } from './notices.ts';
import { Pen } from './pen.ts';
import { play } from './play.ts';

const stage = new Pen(byId('stage', HTMLCanvasElement));
const minimap = new Pen(byId('minimap', HTMLCanvasElement));
const controls = new Controls(stage, minimap);
const given = new URLSearchParams(location.search).get('name');
const name = given === null ? undefined : checkName(given);
toast('Hunt creatures, and bring crates to the camp');

await stayConnected({ options: { name }, token: await guestToken('arena') }, (room) => {
  for (const start of [startHud, startNameBox, startNotices, startInteraction, startNetworkPanel]) start(room);
  play(room, controls, stage, minimap);
  // For trying the API in the browser's console.
  Object.assign(window, { room });
});
