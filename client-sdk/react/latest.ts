import { useInsertionEffect, useRef } from 'react';

/** The value of the last render that was shown, for an effect that must not start over when it changes. */
export function useLatest<Value>(value: Value): { readonly current: Value } {
  const latest = useRef(value);
  useInsertionEffect(() => {
    latest.current = value;
  });
  return latest;
}
