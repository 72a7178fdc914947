import type { Room } from '@colyseus/core';

type Hooks = Record<string, ((...args: unknown[]) => unknown) | undefined>;

const PLUGIN_HOOKS = ['onCreate', 'onAuth', 'onJoin', 'onLeave', 'onDispose'];

/**
 * The constructor of a room with `onUncaughtException` binds its hooks, and a class gets its plugins' only after its
 * first room's constructor. Until the returned function is called, what is bound looks the hook up when it runs.
 */
export function bindHooksLate(klass: { readonly prototype: object }): () => void {
  const prototype = klass.prototype as Hooks;
  const names = prototype.onUncaughtException ? PLUGIN_HOOKS.filter((name) => prototype[name]) : [];
  const own = names.map((name) => [name, Object.getOwnPropertyDescriptor(prototype, name)] as const);
  for (const name of names)
    prototype[name] = function (this: Room, ...args) {
      return prototype[name]?.apply(this, args);
    };
  return () => {
    for (const [name, descriptor] of own)
      if (descriptor) Object.defineProperty(prototype, name, descriptor);
      else delete prototype[name];
  };
}
