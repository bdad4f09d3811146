# Untested. From the repository's root:
#   docker build -f examples/docker/Dockerfile -t tablebayes .
#   docker run --rm --user "$(id -u)" -v "$PWD:/data" tablebayes build --table fixtures/airlines.parquet
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY . .
RUN make install DESTDIR=/out

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/ /
USER nobody
WORKDIR /data
ENTRYPOINT ["pipeline"]
