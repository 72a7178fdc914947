import { ValueError } from '../../codec/errors.ts';
import { type Key, KINDS, type Kind, labelOf } from '../../storage/database.ts';
import { nameFrom } from '../../storage/names.ts';
import { CommandError } from '../command.ts';
import { printable } from '../text.ts';

export const ABOUT_NAMES = `The database is the one that DATABASE_URL names. A name that starts with a dash goes after "--".`;

export const shown = (key: Key): string => printable(labelOf(key));

export function kindFrom(word = ''): Kind {
  const kind = KINDS.find((each) => [each, `${each}s`].includes(word.toLowerCase()));
  if (kind) return kind;
  throw new CommandError(`Start with "world" or "account"${word && `, not "${printable(word)}"`}.`);
}

/** From the words that follow a command. */
export function keyFrom([word, name, ...more]: readonly string[]): Key {
  const kind = kindFrom(word);
  if (name === undefined) throw new CommandError(`Name the ${kind}. "shapewire list ${kind}s" shows those stored.`);
  if (more.length > 0) throw new CommandError(`Name one ${kind}. A name with spaces goes in quotes.`);
  try {
    return { kind, name: nameFrom(name, 'A name') };
  } catch (error) {
    throw error instanceof ValueError ? new CommandError(error.message.replace(/, not .*/, '.')) : error;
  }
}
