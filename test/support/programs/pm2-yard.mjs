// PM2 would pick an interpreter of its own for a TypeScript file.
import './yard-server.ts';
