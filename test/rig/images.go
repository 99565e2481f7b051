package rig

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// ImportImage loads an image archive into every node. They must all be running.
func (r *Rig) ImportImage(ctx context.Context, archive string) error {
	archive, err := filepath.Abs(archive)
	if err != nil {
		return err
	}
	return r.eachNode(func(node *Node) error {
		_, err := node.Exec(ctx, "ctr", "--namespace=k8s.io", "images", "import", archive)
		return err
	})
}

// An entry is a file of an image. A regular one is a copy of source.
type entry struct {
	tar.Header
	source string
}

func program(path, source string) entry { return entry{tar.Header{Name: path, Mode: 0o755}, source} }

// packBaseImages writes the archives that each node imports at its first boot.
func (r *Rig) packBaseImages(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "busybox", "--list")
	applets, err := output(cmd)
	if err != nil {
		return err
	}
	entries := []entry{
		{Header: tar.Header{Name: "tmp/", Typeflag: tar.TypeDir, Mode: 0o1777}},
		{Header: tar.Header{Name: "bin/", Typeflag: tar.TypeDir, Mode: 0o755}},
		program("bin/busybox", cmd.Path),
	}
	for applet := range strings.FieldsSeq(applets) {
		if applet != "busybox" {
			entries = append(entries, entry{Header: tar.Header{Name: "bin/" + applet, Typeflag: tar.TypeSymlink, Linkname: "busybox"}})
		}
	}
	return errors.Join(
		pack(r.path("busybox.tar"), Busybox, v1.Config{Env: []string{"PATH=/bin"}, Cmd: []string{"sh"}}, entries),
		pack(r.path("pause.tar"), "localhost/pause:rig", v1.Config{User: "65535:65535", Entrypoint: []string{"/bin/sleep", "inf"}}, entries),
	)
}

func packPrograms(archive, image string, programs []string) error {
	if len(programs) == 0 {
		return errors.New("an image needs at least one program")
	}
	var entries []entry
	for _, path := range programs {
		entries = append(entries, program(filepath.Base(path), path))
	}
	return pack(archive, image, v1.Config{User: "65532:65532", Env: []string{"PATH=/"}, Cmd: []string{"/" + entries[0].Name}}, entries)
}

func pack(archive, reference string, config v1.Config, entries []entry) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	layer, err := newLayer(entries)
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: config,
	})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	return tarball.WriteToFile(archive, tag, image)
}

func newLayer(entries []entry) (v1.Layer, error) {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for _, entry := range entries {
		if err := entry.writeTo(archive); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(layer.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}

func (e entry) writeTo(archive *tar.Writer) (err error) {
	var content []byte
	if e.source != "" {
		if content, err = os.ReadFile(e.source); err != nil {
			return err
		}
	}
	e.Size = int64(len(content))
	if err := archive.WriteHeader(&e.Header); err != nil {
		return err
	}
	_, err = archive.Write(content)
	return err
}
