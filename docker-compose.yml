# One server for trying esir, at http://localhost:9200, and `esir proxy` in front of it, at http://localhost:9201.
# The server has no login, so both listen on loopback only.
#   docker compose --profile opensearch up --wait
#   docker compose --profile elasticsearch up --wait
# ESIR_PORT and ESIR_PROXY_PORT choose other ports.

x-server: &server
  ports:
    - "127.0.0.1:${ESIR_PORT:-9200}:9200"
  networks:
    default:
      aliases: [engine]
  healthcheck:
    test: ["CMD", "curl", "--fail", "--silent", "http://localhost:9200/_cluster/health?wait_for_status=yellow"]
    interval: 3s
    retries: 60

services:
  opensearch:
    <<: *server
    profiles: [opensearch]
    image: opensearchproject/opensearch:3.5.0
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms1g -Xmx1g
    volumes:
      - opensearch:/usr/share/opensearch/data

  elasticsearch:
    <<: *server
    profiles: [elasticsearch]
    image: elasticsearch:9.2.0
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data

  proxy:
    profiles: [opensearch, elasticsearch]
    build:
      context: .
      dockerfile_inline: |
        FROM python:3.12-slim
        COPY pyproject.toml README.md LICENSE /src/
        COPY esir /src/esir
        COPY mappings /src/mappings
        RUN pip install --no-cache-dir "/src[web]"
        USER nobody
    command: [esir, proxy, "http://engine:9200", --host, 0.0.0.0, --port, "9201"]
    ports:
      - "127.0.0.1:${ESIR_PROXY_PORT:-9201}:9201"

volumes:
  opensearch:
  elasticsearch:
