SYSTEM_PACKAGES := sh resources/packaging/system-packages.sh
ON_MAC := $(filter Darwin,$(shell uname -s))

.PHONY: build cli desktop run demo test test-slurm lint package clean

build: cli desktop

cli:
	CGO_ENABLED=0 go build -o bin/ ./cmd/unwedge-cli

desktop:
	@$(SYSTEM_PACKAGES) build
	@test -e bin/unwedge || echo "Building the desktop program; the first build takes a few minutes."
	go build -o bin/ ./cmd/unwedge

ifneq ($(DISPLAY)$(ON_MAC),)
run: build
	@$(SYSTEM_PACKAGES) window
	bin/unwedge --demo
else
run: demo
	@echo "There is no display, so the demo ran without a window. Its volumes are in demo/."
endif

demo: cli
	bin/unwedge-cli simulate -o demo --force
	bin/unwedge-cli reconstruct demo/tilt_series.mrc -o demo/refined.mrc --wbp-output demo/wbp.mrc --force
	bin/unwedge-cli compare demo/wbp.mrc demo/truth.mrc
	bin/unwedge-cli compare demo/refined.mrc demo/truth.mrc

test:
	@$(SYSTEM_PACKAGES) build test
	go test ./...

# This needs root, to start the daemons.
test-slurm:
	.ci/with-slurm go test -count=1 -run Slurm ./cmd/unwedge-cli

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "Run gofmt on: $$unformatted"; exit 1; }
	golangci-lint run --allow-serial-runners ./...
	cd recon/internal/simd/gen && golangci-lint run --allow-serial-runners ./...

package: $(if $(ON_MAC),package-macos,package-linux package-windows) package-cli

package-%:
	bash resources/packaging/package.sh $*

clean:
	rm -rf bin demo dist
