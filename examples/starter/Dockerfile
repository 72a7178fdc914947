FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
COPY vendor vendor
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
ENV NODE_ENV=production
WORKDIR /app
COPY --from=build /app .
# Where SQLite keeps what is saved. A new volume that is mounted here takes this folder's owner.
RUN mkdir -m 700 data && chown node:node data
VOLUME /app/data
USER node
EXPOSE 2567/tcp 2567/udp
HEALTHCHECK --interval=10s --timeout=3s --start-period=10s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT?.match(/[0-9]+/) ?? 2567}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
# Node itself is the command, so that it gets SIGTERM and drains. Shapewire loads faster ahead of tsx.
CMD ["node", "--import", "shapewire/server", "--import", "tsx", "server.ts"]
