package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"

	"github.com/wattpack/wattpack/hack/internal/pack"
)

// writeArchive replaces output with a tar of an OCI layout, or leaves it as it was.
func writeArchive(output string, index v1.ImageIndex, tag name.Tag) (err error) {
	if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
		return err
	}
	// Beside the output, because a rename is atomic only within one file system.
	staging, err := os.MkdirTemp(filepath.Dir(output), ".image-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staging)) }()

	layoutDir := filepath.Join(staging, "layout")
	if err := writeLayout(layoutDir, index, tag); err != nil {
		return fmt.Errorf("write OCI layout: %w", err)
	}
	archive, err := os.Create(filepath.Join(staging, "image.tar"))
	if err != nil {
		return err
	}
	if err := errors.Join(pack.Tar(archive, "", pack.All(layoutDir, 0o644)), archive.Sync(), archive.Close()); err != nil {
		return fmt.Errorf("write %s: %w", output, err)
	}
	return os.Rename(archive.Name(), output)
}

// writeLayout nests index as the layout's only entry: containerd makes an image of
// each top-level entry, and one name has to cover every architecture.
func writeLayout(dir string, index v1.ImageIndex, tag name.Tag) error {
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	return path.AppendIndex(index, layout.WithAnnotations(map[string]string{
		// Without this, containerd calls the image import-<date>.
		"io.containerd.image.name":          tag.String(),
		"org.opencontainers.image.ref.name": tag.TagStr(),
	}))
}
