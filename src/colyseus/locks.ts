/** Waits for the lock of this name, and resolves with the function that releases it, which may be called twice. */
export type Acquire = (name: string) => Promise<() => void>;

/** Takes a lock among several processes, if there are several, and resolves with the function that releases it. */
type Lease = (name: string) => Promise<(() => Promise<void>) | undefined>;

/** Locks by name. This process's callers get one in the order that they asked. */
export class Locks {
  private readonly lease: Lease | undefined;
  /** For each name, resolves once the last to ask has released it. */
  private readonly tails = new Map<string, Promise<void>>();

  constructor(lease?: Lease) {
    this.lease = lease;
  }

  readonly acquire = async (name: string): Promise<() => void> => {
    const before = this.tails.get(name);
    let passOn = (): void => {};
    const tail = new Promise<void>((resolve) => {
      passOn = () => {
        if (this.tails.get(name) === tail) this.tails.delete(name);
        resolve();
      };
    });
    this.tails.set(name, tail);
    await before;
    try {
      const release = await this.lease?.(name);
      return () => void Promise.resolve(release?.()).finally(passOn);
    } catch (error) {
      passOn();
      throw error;
    }
  };
}
