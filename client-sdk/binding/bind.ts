import { layOutWelcome, type Welcome } from '../../src/protocol/control.ts';
import type { Layout, MessageLayout } from '../../src/protocol/layout.ts';
import type { Game } from '../../src/shape/catalog.ts';
import type { CatalogDescription, MessageDescription } from '../../src/shape/description.ts';
import { membersOfMessage, pairUp } from '../../src/shape/pairing.ts';
import { ABSENT, type BoundArchetype, bindArchetypes } from './archetypes.ts';
import { bindPayload } from './codecs.ts';
import { conflictsWith, mismatchError } from './judge.ts';

/** This client's shapes and messages, joined by name to one room's layout. */
export interface Binding {
  /** The server's. */
  readonly catalog: CatalogDescription;
  readonly layout: Layout;
  readonly archetypes: readonly BoundArchetype[];
  /** Those that this client knows, by name. */
  readonly messages: ReadonlyMap<string, MessageLayout>;
}

function bindMessage(ours: MessageDescription, sent: MessageLayout | undefined): MessageLayout {
  const theirs = sent?.description ?? ours;
  const [members, theirMembers] = [ours, theirs].map((each) => membersOfMessage(each, 'fields'));
  const owned = [...pairUp(members, theirMembers)].find(([, { name }]) => name === theirs.owns)?.[0];
  return Object.assign(sent ?? { index: ABSENT, name: ours.name }, {
    description: { ...theirs, owns: owned?.name ?? theirs.owns },
    fields: bindPayload('fields', ours, theirs),
    reply: bindPayload('reply', ours, theirs),
  });
}

function demandPlayable(game: Game, catalog: CatalogDescription, lowestVersion = 0): void {
  const conflicts = conflictsWith(game, catalog);
  if (game.version < lowestVersion)
    conflicts.unshift(`It is of version ${game.version}, and the room takes none below ${lowestVersion}`);
  if (conflicts.length > 0) throw mismatchError(conflicts);
}

/** Throws a `JoinError` if this client cannot play there, as when a newer page resumes an older one's session. */
export function bind(game: Game | null, welcome: Welcome): Binding {
  if (game && welcome.catalog) demandPlayable(game, welcome.catalog, welcome.parameters.lowestVersion);
  const catalog = (welcome.catalog ?? game?.description) as CatalogDescription;
  const layout = layOutWelcome(welcome, catalog);
  const sent = new Map(layout.messages.map((message) => [message.name, message]));
  const bound = (ours: MessageDescription) => [ours.name, bindMessage(ours, sent.get(ours.name))] as const;
  const messages = game && welcome.catalog ? new Map(game.description.messages.map(bound)) : sent;
  return { catalog, layout, archetypes: bindArchetypes(game, catalog, layout), messages };
}
