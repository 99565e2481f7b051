# The same layout as `make image`, for those who have a container engine (BuildKit or Buildah):
#   docker buildx build --platform linux/amd64,linux/arm64 -t REGISTRY/wattpack:VERSION --push .
ARG BUILDER_IMAGE=docker.io/library/golang:1.26

# The compiler runs natively and cross-compiles; Kubernetes takes far longer under emulation.
FROM --platform=$BUILDPLATFORM ${BUILDER_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -ldflags='-s -w' -o /out/ ./cmd/...

# The programs are static and carry their own CA roots.
FROM scratch
COPY --from=build /out/ /
ENV PATH=/
USER 65532:65532
CMD ["/wattpack-scheduler"]
