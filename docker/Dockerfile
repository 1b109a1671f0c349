# From the top of the repository: docker build -f docker/Dockerfile -t weir .
# Debian 13, because SCRAM against Kafka 4 needs a newer librdkafka than Debian 12 has.
FROM debian:13-slim AS build
WORKDIR /weir
COPY . .
RUN scripts/build && strip build/weir
# The packages that hold the binary's shared libraries.
RUN ldd build/weir | awk '$3 ~ /^\// { print $3 }' | xargs realpath | xargs dpkg-query --search \
    | grep -v '^diversion' | cut -d: -f1 | sort -u >/runtime-packages

FROM debian:13-slim
COPY --from=build /runtime-packages /tmp/
# tzdata-legacy has the zone names that Java still knows, such as US/Pacific.
RUN apt-get update \
    && xargs -a /tmp/runtime-packages apt-get install -y --no-install-recommends \
        ca-certificates tzdata tzdata-legacy \
    && rm -rf /var/lib/apt/lists/* /tmp/runtime-packages \
    && useradd --system --uid 999 --create-home --home-dir /var/lib/weir weir
COPY --from=build /weir/build/weir /usr/local/bin/weir
USER weir
WORKDIR /var/lib/weir
VOLUME /var/lib/weir
# All of the container's interfaces. Publishing the port decides who can reach it.
ENV KSQL_LISTENERS=http://0.0.0.0:8088
EXPOSE 8088
HEALTHCHECK --interval=5s CMD ["weir", "cli", "-e", "SHOW STREAMS;"]
ENTRYPOINT ["weir"]
CMD ["server"]
