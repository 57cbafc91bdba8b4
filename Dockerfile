# The image that `fanfold bootstrap collector` runs: Fanfold, with git, ssh and kubectl.
ARG NODE_IMAGE=node:22-alpine

FROM ${NODE_IMAGE} AS build
WORKDIR /opt/fanfold
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts
COPY tsconfig.json tsconfig.build.json ./
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${NODE_IMAGE}
# tini passes on signals, and reaps what git and kubectl leave behind.
RUN apk add --no-cache ca-certificates git kubectl openssh-client tini
WORKDIR /opt/fanfold
COPY package.json NOTICE ./
COPY schemas schemas
COPY assets assets
COPY --from=build /opt/fanfold/node_modules node_modules
COPY --from=build /opt/fanfold/dist dist
USER 1000
WORKDIR /home/node
ENTRYPOINT ["tini", "--", "node", "/opt/fanfold/dist/cli/main.js"]
CMD ["--help"]
