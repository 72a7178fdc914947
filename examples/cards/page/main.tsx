import { type ReactNode, StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Invitation, Lobby } from './lobby.tsx';
import { useRoute } from './route.ts';
import { Visit } from './visit.tsx';

function App(): ReactNode {
  const { request, invitedTo } = useRoute();
  if (request) return <Visit request={request} />;
  return invitedTo ? <Invitation roomId={invitedTo} /> : <Lobby />;
}

createRoot(document.body.appendChild(document.createElement('main'))).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
