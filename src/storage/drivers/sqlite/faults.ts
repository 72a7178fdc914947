import { statSync } from 'node:fs';
import { StorageError } from '../../database.ts';
import { codeOf, damaged, unavailable, unreadable } from '../refusals.ts';

export const isBusy = (error: unknown): boolean => codeOf(error).startsWith('SQLITE_BUSY');

export const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** What stops a file from being opened is taken to last, unless it is known to pass. Later, it is the other way round. */
export function faultFrom(error: unknown, label: string, when: 'opening' | 'open'): StorageError {
  if (error instanceof StorageError) return error;
  const code = codeOf(error);
  const { message } = error as Error;
  if (/^SQLITE_(CORRUPT|CONSTRAINT)/.test(code)) return damaged(label, message);
  if (code === 'SQLITE_NOTADB') return (when === 'open' ? damaged : unreadable)(label, message);
  if (when === 'opening' && /^no such (table|column)|has no column/.test(message)) return damaged(label, message);
  const mayPass = when === 'open' || /^(SQLITE_(BUSY|FULL|IOERR|NOMEM|PROTOCOL)|ENOSPC|EDQUOT|EMFILE|EIO)/.test(code);
  return (mayPass ? unavailable : unreadable)(label, message);
}
