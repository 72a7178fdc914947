import { matchMaker, type Room } from '@colyseus/core';
import { secretValuesIn } from '../secret-names.ts';
import { optionsNamingWorld } from '../worlds.ts';

type Options = Record<string, unknown>;

/** The options that would make a room again. Its founder's may hold their own sign-in, which is not for a file. */
export class CreationOptions {
  readonly plain: Options;
  /** The same, for `onCreate`. */
  readonly watched: Options;
  private readonly given: Options;
  private readonly unread = new Set<string>();

  constructor(room: Room, given: Options) {
    const handler = matchMaker.getAllHandlers()[room.roomName];
    this.plain = { ...given, ...handler?.options };
    this.watched = { ...this.plain };
    const naming = optionsNamingWorld(room.constructor, this.plain, handler).options;
    // The server adds its own anew, as edited.
    this.given = Object.fromEntries(
      Object.entries(given).filter(([key]) => !Object.hasOwn(handler?.options ?? {}, key)),
    );
    for (const [key, value] of Object.entries(this.given))
      if (secretValuesIn({ [key]: value }).length > 0 && !Object.hasOwn(naming, key)) this.watch(key);
  }

  /** One whose name suggests a secret is among them only if the game has read it. */
  get needed(): Options {
    return Object.fromEntries(Object.entries(this.given).filter(([key]) => !this.unread.has(key)));
  }

  private watch(key: string): void {
    let value = this.given[key];
    this.unread.add(key);
    Object.defineProperty(this.watched, key, {
      get: () => {
        this.unread.delete(key);
        return value;
      },
      set: (next) => {
        value = next;
      },
    });
  }
}
