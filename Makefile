# Every target compiles with the same settings, because changing one recompiles all of Kubernetes.
export CGO_ENABLED := 0
LINK_FLAGS := -ldflags='-s -w'

VERSION := $(shell awk '$$1 == "newTag:" { print $$2 }' manifests/base/kustomization.yaml)

ARCHS ?= amd64 arm64
IMAGE_DIR := dist
KUBERNETES ?= 1.32.3 1.34.3
RIG_KUBERNETES ?= 1.32.3
TEST_TIMEOUT ?= 30m
HELM_RIG_TEST := InstallSleep
SOAK ?= 20m
SEED ?=
FUZZ_TIME ?= 1m
TOOLS ?= $(or $(WATTPACK_TOOLS),$(HOME)/.cache/wattpack)
export WATTPACK_TOOLS := $(TOOLS)
export WATTPACK_RIG_KUBERNETES := $(RIG_KUBERNETES)

.PHONY: help build install test modules e2e e2e-helm e2e-upgrade soak race fuzz rig lint layers compat released generate image dist demo bench bench-qps bench-inference clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build $(LINK_FLAGS) -o bin/ ./cmd/...

install: ## Install the programs, and the link kubectl-wattpack, into PREFIX/bin if PREFIX is set, else where go install puts them (GOBIN)
	$(if $(PREFIX),GOBIN="$$(mkdir -p $(DESTDIR)$(PREFIX)/bin && cd $(DESTDIR)$(PREFIX)/bin && pwd)" && export GOBIN && )go install $(LINK_FLAGS) ./cmd/... && \
		ln -sf wattpack "$$(dirname "$$(go list -f '{{.Target}}' ./cmd/wattpack)")/kubectl-wattpack"

# -vet=off here and below, because `make lint` vets everything, and the subset that `go test` runs would analyse Kubernetes again.
test: ## Run the unit and integration tests; needs only Go
	go test -vet=off -timeout $(TEST_TIMEOUT) $$(go list -e ./... | grep -Ev '/test/e2e(/|$$)')

# The rig has no network, and its tests build the programs there.
modules:
	go list -deps ./cmd/... ./hack/... ./test/inference >/dev/null

# -count=1, because the test cache cannot see the programs that these tests build and run.
# -p 2, because each package runs clusters of its own, which mostly wait.
e2e: modules ## Test against the API servers in KUBERNETES and, as root, three real nodes of RIG_KUBERNETES
	hack/install-tools.sh servers helm $(if $(filter 0,$(shell id -u)),nodes) $(addprefix kubernetes-,$(sort $(KUBERNETES) $(RIG_KUBERNETES)))
	WATTPACK_KUBERNETES='$(KUBERNETES)' go test -vet=off -count=1 -p 2 -timeout $(TEST_TIMEOUT) -skip '$(HELM_RIG_TEST)' $$(go list -e ./test/e2e/... | grep -Ev '/(addon|upgrade)$$')

e2e-helm: modules ## Install the chart and the addon on the three real nodes, and remove each while a node sleeps; needs root
	hack/install-tools.sh servers helm nodes kubernetes-$(RIG_KUBERNETES)
	go test -vet=off -count=1 -timeout $(TEST_TIMEOUT) -run '$(HELM_RIG_TEST)|UnderTheAddon' ./test/e2e/helm ./test/e2e/addon

e2e-upgrade: modules ## Upgrade the last release, built from git's history, on the three real nodes; needs root
	hack/install-tools.sh servers helm nodes kubernetes-$(RIG_KUBERNETES)
	go test -vet=off -count=1 -timeout $(TEST_TIMEOUT) ./test/e2e/upgrade

soak: modules ## Run everything on the three real nodes for SOAK (20m), under churn and random faults, which SEED repeats; needs root
	hack/install-tools.sh servers nodes kubernetes-$(RIG_KUBERNETES)
	WATTPACK_SOAK=$(SOAK) WATTPACK_SOAK_SEED=$(SEED) go test -vet=off -v -count=1 -run Soak -timeout 0 ./test/e2e/sleep

# Only the programs are built with the detector for the integration tests, which spares the API server a third build.
race: ## Run the unit and integration tests under the race detector; needs a C compiler, and compiles Kubernetes again
	hack/install-tools.sh servers $(addprefix kubernetes-,$(KUBERNETES))
	CGO_ENABLED=1 go test -vet=off -timeout $(TEST_TIMEOUT) -race ./pkg/plugins/... ./pkg/energy/... ./pkg/controller/... ./pkg/learn/... ./pkg/reload/... ./pkg/agent/... ./pkg/power/... ./internal/... \
		./pkg/scheduler/... ./pkg/autoscale/scaler
	CGO_ENABLED=1 go build -race -o bin/race/ ./cmd/...
	WATTPACK_BIN=$(CURDIR)/bin/race go test -vet=off -count=1 -timeout $(TEST_TIMEOUT) ./test/integration ./test/e2e

fuzz: ## Fuzz each parser for FUZZ_TIME (1m)
	grep -rEo --include='*_test.go' '^func Fuzz\w+' internal pkg | while IFS=': ' read -r file _ name; do \
		go test -vet=off "./$${file%/*}" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x || exit; \
	done

rig: ## Leave that three-node cluster up for kubectl, with the image from `make image` if built; needs root
	hack/install-tools.sh servers nodes kubernetes-$(RIG_KUBERNETES)
	go run ./hack/rig $(wildcard dist/wattpack-$(VERSION)-image.tar)

# -count=1, because the test cache cannot see what `go list` reads.
layers: ## Check which packages import which
	go test -vet=off -count=1 ./test/layers ./cmd/wattpack-agent

# test/compat takes the flags from docs/reference/flags.md, so that page must be current.
compat: ## Check that the last release's Go API, metrics, keys, settings and flags remain; needs git
	go test -vet=off ./test/compat
	go test -vet=off ./pkg/cli -run FlagsPage
	hack/compat.sh api

lint: layers compat ## Run `make layers compat`, golangci-lint and go vet on all code
	hack/install-tools.sh golangci-lint
	"$(TOOLS)/golangci-lint/bin/golangci-lint" run ./...
	go vet ./...

generate: ## Write the ForecastScaler's schema and deep copies, and the pages of flags and settings, from the code
	go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 object crd:allowDangerousTypes=true paths=./pkg/apis/v1alpha1 output:crd:dir=manifests/components/autoscaling
	go test -vet=off ./pkg/cli -run FlagsPage -update
	go run ./hack/settings

image: ## Write dist/wattpack-VERSION-image.tar for ARCHS (amd64 arm64); needs no container engine
	rm -rf $(IMAGE_DIR)/linux
	for arch in $(ARCHS); do \
		GOOS=linux GOARCH=$$arch go build $(LINK_FLAGS) -o $(IMAGE_DIR)/linux/$$arch/ ./cmd/... || exit; \
	done
	go run ./hack/image --name localhost/wattpack:$(VERSION) --output $(IMAGE_DIR)/wattpack-$(VERSION)-image.tar \
		$(foreach arch,$(ARCHS),$(arch)=$(IMAGE_DIR)/linux/$(arch))

dist: image ## Write the release to dist/: the image, archives of the programs and manifests, and SHA256SUMS
	go run ./hack/dist --version $(VERSION) $(ARCHS)

released: ## Make COMMIT (HEAD) the release that `make compat` holds the code to
	hack/compat.sh record $(or $(COMMIT),HEAD)

demo: build ## Compare placements with the stock scheduler's on a local API server; KEEP=1 leaves it running
	go run ./hack/demo $(if $(filter-out 0,$(KEEP)),--keep)

bench: ## Rewrite the tables of docs/benchmarks.md and the README (20 min); BENCH_FLAGS picks parts, and SCENARIOS prints your own folders
	go run ./hack/bench $(BENCH_FLAGS) $(SCENARIOS)

bench-qps: ## Measure the QPS model's held-out error on one core of this Linux machine (90 s)
	go build $(LINK_FLAGS) -o bin/ ./test/inference ./hack/qpsmeasure
	bin/qpsmeasure

bench-inference: modules ## Compare measured QPS under wattpack-inference and the stock scheduler on real nodes; needs root (4 min)
	hack/install-tools.sh servers helm nodes kubernetes-$(RIG_KUBERNETES)
	go test -vet=off -v -run '^$$' -bench Inference -benchtime 1x -timeout $(TEST_TIMEOUT) ./test/e2e/deploy

clean: ## Remove bin/ and dist/
	rm -rf bin dist
