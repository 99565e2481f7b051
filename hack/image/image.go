package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/wattpack/wattpack/hack/internal/pack"
)

const (
	defaultProgram = "/wattpack-scheduler"
	// Numeric, because the kubelet cannot check runAsNonRoot against a name.
	user = "65532:65532"
)

// newIndex returns one image for each architecture's directory of programs.
func newIndex(dirs map[string]string) (v1.ImageIndex, error) {
	var images []mutate.IndexAddendum
	for _, arch := range slices.Sorted(maps.Keys(dirs)) {
		platform := v1.Platform{OS: "linux", Architecture: arch}
		image, err := newImage(platform, dirs[arch])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", platform, err)
		}
		images = append(images, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	return mutate.AppendManifests(empty.Index, images...), nil
}

// newImage returns an image that holds the files of dir at its root, and nothing
// else. Keep it in step with the Dockerfile's last stage.
func newImage(platform v1.Platform, dir string) (v1.Image, error) {
	if _, err := os.Stat(filepath.Join(dir, defaultProgram)); err != nil {
		return nil, fmt.Errorf("build the programs first: %w", err)
	}
	layer, err := newLayer(dir)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		Created:      v1.Time{Time: pack.Epoch},
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{User: user, Env: []string{"PATH=/"}, Cmd: []string{defaultProgram}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func newLayer(dir string) (v1.Layer, error) {
	var files bytes.Buffer
	if err := pack.Tar(&files, "", pack.All(dir, 0o755)); err != nil {
		return nil, fmt.Errorf("pack %s: %w", dir, err)
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
