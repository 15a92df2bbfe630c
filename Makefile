PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X orbpipe/ops/internal/cli.version=$(VERSION)'
TESTFLAGS ?=

.PHONY: build envisat test bench install dist clean

build:
	@$(BUILD) -o bin/ ./cmd/...

envisat:
	@$(BUILD) -o bin/ ./cmd/orbpipe
	@bin/orbpipe iod --stations testdata/examples/stations.csv --station TIRA testdata/examples/envisat.csv \
		then project 'status, epoch, x, y, z, vx, vy, vz, altitude, speed, inclination' then sink --format table

# Property tests draw the same cases on every run; set RAPID_SEED to 0 for new ones.
test:
	RAPID_SEED=$${RAPID_SEED:-1} go test -trimpath $(TESTFLAGS) ./...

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
