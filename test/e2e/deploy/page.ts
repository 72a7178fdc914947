import { startTrader } from './trader.ts';

const address = new URLSearchParams(location.search);
const trader = await startTrader(location.origin, Number(address.get('number')), address.get('world'), true);
Object.assign(globalThis, { trader });
