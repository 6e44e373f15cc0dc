PREFIX ?= /usr/local
PORT ?= 8080
VERSION ?= $(shell sed -n 's/^const Version = "\(.*\)".*/\1/p' hosts/native/mcpserver/server.go)
FUZZTIME ?= 3m
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
GOLANGCI_LINT ?= golangci-lint
DEADCODE ?= deadcode

SERVER := bin/kwdb-mcp-server
DIST := dist
BUILD := CGO_ENABLED=0 go build -trimpath -ldflags '-s -X main.version=$(VERSION:v%=%)'
MODULE := hosts/wasm/module/core.wasm
COMMANDS := $(patsubst %/,%,$(wildcard hosts/*/cmd/*/))

# Connection strings reach recipes through the environment, unexpanded, so that neither make nor
# the shell reads their $, & or quotes, and a password is never echoed.
unexport CONNECTION_STRING KWDB_URL
run run-http run-sse: export RAW_CONNECTION_STRING := $(value CONNECTION_STRING)
test-kwdb bench: export RAW_KWDB_URL := $(value KWDB_URL)
MAKEOVERRIDES :=
SERVE = exec $(SERVER) $${RAW_CONNECTION_STRING:+"$$RAW_CONNECTION_STRING"}

# On stdio, stdout belongs to the protocol.
MAKEFLAGS += --no-print-directory

.PHONY: fuzz bench docs dist build wasm test-e2e deps install clean test test-kwdb lint run run-http run-sse demo postgres pgbouncer help

build: wasm ## Build every binary into bin/
	@$(BUILD) -o bin/ $(addprefix ./,$(COMMANDS))

wasm:
	@GOOS=wasip1 GOARCH=wasm go build -trimpath -ldflags=-s -buildmode=c-shared -o $(MODULE) ./hosts/wasm/guest

deps: ## Download the Go modules
	go mod download

install: build ## Copy every binary into PREFIX/bin
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 $(addprefix bin/,$(notdir $(COMMANDS))) '$(DESTDIR)$(PREFIX)/bin'

dist: wasm ## Pack static binaries and an MCPB bundle for each of PLATFORMS into dist/, with checksums
	rm -rf '$(DIST)'
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=kwdb-mcp-server_$(VERSION)_$${os}_$$arch; echo $$name; \
		files='$(DIST)'/$$name; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -o "$$files/" $(addprefix ./,$(COMMANDS)); \
		bash .ci/pack-bundle "$$files" $$os '$(VERSION)'; \
		cp -R LICENSE README.md README.zh.md docs "$$files"; \
		if [ $$os = windows ]; then (cd '$(DIST)' && zip -qr $$name.zip $$name); else tar -C '$(DIST)' -czf "$$files.tar.gz" $$name; fi; \
		rm -r "$$files"; \
	done
	cd '$(DIST)' && shasum -a 256 kwdb-mcp-server_* > SHA256SUMS

clean: ## Remove what was built
	rm -rf bin dist $(MODULE)

test: postgres pgbouncer ## Test on a throw-away PostgreSQL and KWDB recordings; RACE=1 adds the race detector
	go test $(if $(filter 1,$(RACE)),-race) -timeout 40m ./...

test-e2e: postgres ## Test the console in Chromium, and the server with outside clients (needs Node.js 22.19 or later)
	cd hosts/native/internal/e2e && npm ci --ignore-scripts
	go test -tags e2e -count=1 -p 1 -timeout 20m ./hosts/ws/e2e/... ./hosts/native/internal/e2e/...

test-kwdb: pgbouncer ## Test on the node at KWDB_URL (admin API: KWDB_ADMIN_URL, or its port 8080); RECORD=1 renews the recordings
	@test -n "$$RAW_KWDB_URL" || { echo "Name a node: make test-kwdb KWDB_URL='postgresql://root@localhost:26257/defaultdb'" >&2; exit 1; }
	KWDB_URL="$$RAW_KWDB_URL" KWDB_RECORD=$(RECORD) go test -tags kwdb -count=1 -p 1 -timeout 60m -run KWDB ./...

fuzz: ## Run each fuzzer for FUZZTIME
	@set -e; for package in $$(go list ./...); do for fuzzer in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
		echo $$fuzzer; go test -run '^$$' -fuzz "^$$fuzzer\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s $$package; done; done

bench: $(if $(value KWDB_URL),,postgres) build ## Time the server beside a bare handler and PEERS="--peer 'name=command {url}'", on PostgreSQL or at KWDB_URL
	@go build -o bin/ ./hosts/native/internal/bench ./hosts/native/internal/bench/floor
	@KWDB_URL="$$RAW_KWDB_URL" bin/bench $(PEERS)

docs: ## Write the lists of tools and flags in docs/reference/ from the definitions
	UPDATE_DOCS=1 go test -count=1 -run Manual ./hosts/native/mcpserver ./hosts/native/cmd/...

lint: ## Check formatting, then run go vet, golangci-lint and deadcode
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "Run gofmt -w on:" $$files >&2; exit 1; }
	go vet ./...
	go vet -tags kwdb,e2e ./...
	GOOS=wasip1 GOARCH=wasm go vet ./hosts/wasm/guest
	$(GOLANGCI_LINT) run --allow-parallel-runners --build-tags kwdb,e2e ./...
	@# deadcode succeeds whatever it finds. First what no program reaches, the wasm guest included; then what no test does.
	@dead=$$($(DEADCODE) -tags deadcode $(addprefix ./,$(COMMANDS)) ./hosts/wasm/guest ./hosts/native/internal/bench/... && \
		$(DEADCODE) -test -tags deadcode,kwdb,e2e ./...) && test -z "$$dead" || { echo "$$dead" >&2; exit 1; }

run: build ## Serve CONNECTION_STRING over stdio
	@$(SERVE)

run-http: build ## Serve CONNECTION_STRING over HTTP on PORT
	@$(SERVE) -t http --port $(PORT)

run-sse: build ## Serve CONNECTION_STRING over SSE on PORT
	@$(SERVE) -t sse --port $(PORT)

demo: postgres build ## Serve smart-meter data from a throw-away PostgreSQL over HTTP on PORT, with the console
	@exec bin/kwdb-mcp-console --demo --compact --port $(PORT)

postgres:
	@bash .ci/install-postgres

pgbouncer:
	@bash .ci/install-pgbouncer

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-10s %s\n", $$1, $$2 }' Makefile
