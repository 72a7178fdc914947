import { playerName, Rename } from '../shapes/index.ts';
import { byId, toast } from './dom.ts';
import { explain } from './notices.ts';
import type { Room } from './types.ts';

/** The name as the room would take it. If the room would not, the player is told why. */
export function checkName(text: string): string | undefined {
  const { data, error } = playerName.safeParse(text);
  if (error) toast(error.issues[0].message);
  return data;
}

/** Leaving the box renames the player. Enter leaves it, and so does Escape, after putting the name back. */
export function startNameBox(room: Room): void {
  const box = byId('name', HTMLInputElement);
  const reset = (): void => {
    if (document.activeElement !== box) box.value = room.player.name;
  };
  box.value = room.player.name;
  room.onReenter(reset);
  box.onkeydown = ({ key, isComposing }) => {
    if (isComposing) return;
    if (key === 'Escape') box.value = room.player.name;
    if (key === 'Escape' || key === 'Enter') box.blur();
  };
  box.onblur = async () => {
    const name = checkName(box.value);
    if (name && name !== room.player.name) await room.call(Rename, { name }).catch(explain);
    reset();
  };
}
