FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /source/package.json ./
COPY --from=build /source/node_modules node_modules
COPY --from=build /source/bin bin
COPY --from=build /source/dist dist
# Mount a volume here, for the machine's memory and a reserve.
RUN install -d -o 1000 -g 1000 /var/lib/idgen
ENV IDGEN_STATE_DIR=/var/lib/idgen
# By number, as Kubernetes cannot tell from a name that it is not root.
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["node", "/app/bin/idgen.cjs"]
CMD ["serve", "--host", "0.0.0.0"]
