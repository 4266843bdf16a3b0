# One server for trying esir, at http://localhost:9200. It has no login, so it listens on loopback only.
#   docker compose --profile opensearch up --wait
#   docker compose --profile elasticsearch up --wait
# ESIR_PORT chooses another port.

x-server: &server
  ports:
    - "127.0.0.1:${ESIR_PORT:-9200}:9200"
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

volumes:
  opensearch:
  elasticsearch:
