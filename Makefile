export CGO_ENABLED := 0
# For every go command, so that the build, the tests and the linter share what is compiled.
export GOFLAGS += -trimpath
# The linter's cache holds absolute paths, so a checkout that is elsewhere, or has moved, needs its own.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache$(CURDIR)

# A release sets both. SOURCE is the address under which its files are published as the latest.
VERSION ?= 0.1.0-dev
SOURCE ?=
PREFIX ?= $(HOME)/.local

# A release's binaries each pin the hash of their system's recogniser, which `make dist` notes in PINS first.
pin = $(if $(PINS),$(shell cat $(PINS)/$1 2>/dev/null))
link = -s -w -X deckhand/internal/front/cli.version=$(VERSION) -X deckhand/internal/host/update.source=$(SOURCE)
build = go build -ldflags='$(link) -X deckhand/internal/host/reading.archiveHash=$(call pin,$1)' $(call tags,$1)
NATIVE := $(shell go env GOOS)-$(shell go env GOARCH)
PYTHON = $(shell git ls-files '*.py')
AGENT := internal/host/link/agent.bin
HOSTS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
# The text recogniser, where the binary looks for it.
OCR := lib/deckhand/ocr-1
NPM := node_modules/.package-lock.json decky/node_modules/.package-lock.json

# Every build but linux/amd64 carries that one, as its agent.
tags = $(if $(filter-out linux-amd64,$1),-tags embedagent)

.PHONY: build agent ocr install cross check-cross plugin dist demo unit test race lint docs bench deps lint-deps clean

build: agent
	$(call build,$(NATIVE)) -o bin/ ./cmd/deckhand

agent:
	GOOS=linux GOARCH=amd64 $(call build,linux-amd64) -o $(AGENT) ./cmd/deckhand

ocr:
	scripts/ocr.sh $(NATIVE) $(OCR)

install: build
	mkdir -p "$(PREFIX)/bin"
	install -m 755 bin/deckhand "$(PREFIX)/bin/"
	scripts/ocr.sh $(NATIVE) "$(PREFIX)/$(OCR)" || echo "deckhand is installed, but cannot read the screen's text yet." >&2

cross: $(HOSTS:%=cross-%)

cross-%: agent
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) $(call build,$*) -o bin/$*/ ./cmd/deckhand

# That the other systems' code compiles and links. Nobody runs the result, so it is not optimised.
check-cross: agent
	for host in windows/amd64 darwin/arm64; do \
		GOOS=$${host%/*} GOARCH=$${host#*/} go build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -tags embedagent -o /dev/null ./cmd/deckhand || exit; \
	done

plugin: agent decky/node_modules/.package-lock.json
	mkdir -p bin && scripts/licences.sh >bin/THIRD-PARTY-LICENSES
	scripts/plugin.sh $(AGENT) $(VERSION)

dist:
	scripts/ocr-archives.sh dist bin/pins $(HOSTS)
	$(MAKE) build cross plugin PINS=bin/pins
	scripts/archives.sh bin dist "$(SOURCE)" $(HOSTS)
	scripts/manifest.sh dist $(VERSION)

demo: build
	scripts/deps.sh demo
	$(MAKE) ocr
	examples/demo.sh

# The tests that need only Go, on any system. The slowest package goes first. ci.yml has the same command.
unit:
	go test -short -vet=off ./internal/transfer ./internal/... ./tests/layers

# The linter runs vet. The slowest package goes first. Only a hang reaches the time limit.
test: deps build ocr plugin
	DECKHAND_BINARY=$(CURDIR)/bin/deckhand go test -vet=off -timeout 40m ./tests/machine ./tests/... ./internal/...
	npm --prefix decky test

race: deps ocr plugin
	tests/race/run.sh -p 1 ./tests/... ./internal/...

lint: lint-deps
	bin/golangci-lint run ./...
	for system in windows darwin; do \
		GOOS=$$system bin/golangci-lint run --fast-only ./internal/host/... ./internal/transfer/... ./internal/front/... ./internal/ocr/... || exit; \
	done
	shellcheck $$(git ls-files '*.sh') .ci/run
	bin/actionlint
	npx biome check --error-on-warnings
	npx tsc && npx tsc --project internal/front/web/page
	npm --prefix decky run lint
	bin/ruff check $(PYTHON) && bin/ruff format --check $(PYTHON) && bin/ty check --python-version 3.10 $(PYTHON)

# The pages that are generated from the code. A test fails while they are out of date.
docs:
	REWRITE_DOCS=1 go test -count=1 -run Generated ./internal/front/cli ./internal/front/mcp

bench: deps build ocr
	scripts/deps.sh bench
	DECKHAND_BINARY=$(CURDIR)/bin/deckhand go test -tags bench -v -count=1 -timeout 0 -run '$(CASES)' ./bench

deps:
	scripts/deps.sh test

lint-deps: $(NPM)
	scripts/deps.sh lint

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

decky/node_modules/.package-lock.json: decky/package-lock.json
	npm --prefix decky ci --no-audit --no-fund

clean:
	rm -rf bin lib dist decky/build $(AGENT)
