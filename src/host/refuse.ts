import type { Response } from 'express';

/** The shape of error that the Colyseus SDK reads. */
export function refuse(response: Response, code: number, error: string): void {
  response.status(code).json({ code, error });
}
