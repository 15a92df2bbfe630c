PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X orbpipe/ops/internal/cli.version=$(VERSION)'
TESTFLAGS ?=
FUZZTIME ?= 20s
PYTHON ?= python3

.PHONY: build envisat test slow references check-ccsds bench install dist clean

build:
	@$(BUILD) -o bin/ ./cmd/...

envisat:
	@$(BUILD) -o bin/ ./cmd/orbpipe
	@bin/orbpipe iod --stations testdata/examples/stations.csv --station TIRA testdata/examples/envisat.csv \
		then project 'status, epoch, x, y, z, vx, vy, vz, altitude, speed, inclination' then sink --format table

# Property tests draw the same cases on every run; set RAPID_SEED to 0 for new ones.
test:
	RAPID_SEED=$${RAPID_SEED:-1} go test -trimpath $(TESTFLAGS) ./...

# The checks that are too slow for CI. Run them before a release.
slow:
	RAPID_SEED=0 EVERY_KILL=1 DRAWS=10000 QUERY_DRAWS=100000 go test -trimpath -count 1 -timeout 2h ./...
	CGO_ENABLED=1 go test -trimpath -race -timeout 2h ./...
	set -e; grep -ro --include '*_test.go' '^func Fuzz[A-Za-z0-9_]*' . | while IFS=': ' read -r file _ name; do \
		echo "$$name in $${file%/*}"; \
		go test -trimpath -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) "$${file%/*}"; \
	done

# Scores the build against reference data, which are not part of this repository.
CHECKS ?= envisat iod radar inputs field watch faults released cql queries propagate passes ephemeris \
	od flown burn storm calibrate catalog custody screen risk
references: build
	@set -e; for name in $(CHECKS); do printf '%s: ' $$name; ../shared/check $$name; done

# PYTHON needs orekit_jpype. SCHEMA may name the master file of the CCSDS XML schemas.
check-ccsds: build
	$(PYTHON) scripts/check-ccsds.py $(SCHEMA)

bench: build
	scripts/bench.py $(BENCHFLAGS)

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/orbpipe bin/orbpipe-* '$(DESTDIR)$(PREFIX)/bin'

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

dist:
	set -e; for platform in $(PLATFORMS); do \
		name=orbpipe-$(VERSION)-$$platform; rm -rf dist/$$name; mkdir -p dist/$$name/testdata; \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} $(BUILD) -o dist/$$name/bin/ ./cmd/...; \
		cp -R README.md docs scripts dist/$$name; cp -R testdata/examples dist/$$name/testdata; \
		tar -C dist -czf dist/$$name.tar.gz $$name; rm -rf dist/$$name; \
	done

clean:
	rm -rf bin dist
