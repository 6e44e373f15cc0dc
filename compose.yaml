# A trial: an insecure single node that only this server can reach, and the server on loopback.
services:
  kwdb:
    image: kwdb/kwdb:${KWDB_VERSION:-latest}
    privileged: true
    ulimits:
      memlock: -1
    working_dir: /kaiwudb/bin
    command: ./kwbase start-single-node --insecure --listen-addr=0.0.0.0:26257 --http-addr=0.0.0.0:8080 --store=/kaiwudb/deploy/data
    volumes:
      - data:/kaiwudb/deploy/data

  mcp:
    build: .
    depends_on:
      - kwdb
    environment:
      KWDB_MCP_TRANSPORT: http
      KWDB_MCP_COMPACT: "true"
      KWDB_MCP_DATABASE_URI: postgresql://root@kwdb:26257/defaultdb?sslmode=disable
      KWDB_MCP_ALLOW_DB_HOST: kwdb
      # The node asks for no password, so without a token anyone could name it in X-Database-URI.
      KWDB_MCP_AUTH_TOKEN: ${KWDB_MCP_AUTH_TOKEN:?set it to a long random token}
    ports:
      - 127.0.0.1:8080:8080

volumes:
  data:
