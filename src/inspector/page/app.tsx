/** @jsxImportSource preact */
import type { VNode } from 'preact';
import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { Server } from './server.tsx';
import { forgetToken, keepToken, keptToken, takeTokenFromAddress } from './token.ts';
import { TopBar } from './top-bar.tsx';

function Gate({ complaint, onToken }: { complaint: string; onToken(typed: string): void }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const submit = (event: Event): void => {
    event.preventDefault();
    onToken(input.current?.value ?? '');
  };
  return (
    <>
      <TopBar />
      <form class="notice" onSubmit={submit}>
        <h2 class="title">The inspector needs its token</h2>
        <p class="faint">Paste the token, or the whole link that the server printed.</p>
        <div class="entry">
          <input ref={input} type="password" autocomplete="off" aria-label="Token" required />
          <button type="submit">Open</button>
        </div>
        <p class="bad" role="alert">
          {complaint}
        </p>
      </form>
    </>
  );
}

/** Shows nothing of the server until it has a token that the server takes. */
export function App(): VNode {
  const [token, setToken] = useState(takeTokenFromAddress);
  const [complaint, setComplaint] = useState('');
  useEffect(() => {
    const take = (): void => setToken(takeTokenFromAddress());
    addEventListener('hashchange', take);
    return () => removeEventListener('hashchange', take);
  }, []);
  const refuse = useCallback((wasTaken: boolean) => {
    forgetToken();
    setToken(null);
    setComplaint(wasTaken ? 'The server no longer takes that token. Has it restarted?' : 'That token is wrong.');
  }, []);
  const enter = (typed: string): void => {
    keepToken(typed);
    setToken(keptToken());
  };
  return token === null ? <Gate complaint={complaint} onToken={enter} /> : <Server key={token} onRefused={refuse} />;
}
