package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const reference = "localhost/wattpack:v1.2.3"

var epoch = time.Unix(0, 0)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// programs writes stand-in programs and returns their ARCH=DIR argument.
func programs(t *testing.T, arch string, mode os.FileMode, modified time.Time) string {
	t.Helper()
	dir := t.TempDir()
	for _, program := range []string{"wattpack", "wattpack-scheduler"} {
		path := filepath.Join(dir, program)
		must(t, os.WriteFile(path, []byte(program+" for "+arch), mode))
		must(t, os.Chtimes(path, modified, modified))
	}
	return arch + "=" + dir
}

func build(t *testing.T, args ...string) []byte {
	t.Helper()
	output := filepath.Join(t.TempDir(), "dist", "image.tar")
	must(t, run(reference, output, args))
	archive, err := os.ReadFile(output)
	must(t, err)
	return archive
}

type files map[string]string

// untar returns the files of an archive, all of which must have the given mode.
func untar(t *testing.T, r io.Reader, mode int64) files {
	t.Helper()
	found := files{}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return found
		}
		must(t, err)
		if header.Mode != mode || header.Uid != 0 {
			t.Errorf("%s has mode %o and owner %d, want %o and root", header.Name, header.Mode, header.Uid, mode)
		}
		content, err := io.ReadAll(archive)
		must(t, err)
		found[header.Name] = string(content)
	}
}

// blob follows a descriptor, checking its digest and size as an importer does.
func (f files) blob(t *testing.T, d v1.Descriptor) []byte {
	t.Helper()
	content := []byte(f["blobs/sha256/"+d.Digest.Hex])
	if fmt.Sprintf("%x", sha256.Sum256(content)) != d.Digest.Hex || int64(len(content)) != d.Size {
		t.Fatalf("blob %s is missing or does not match its descriptor", d.Digest)
	}
	return content
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	must(t, json.Unmarshal(data, &value))
	return value
}

func TestArchiveHoldsOneNamedImageForEveryArchitecture(t *testing.T) {
	archive := build(t, programs(t, "amd64", 0o600, epoch), programs(t, "arm64", 0o600, epoch))
	oci := untar(t, bytes.NewReader(archive), 0o644)
	if !strings.Contains(oci["oci-layout"], `"1.0.0"`) {
		t.Errorf("oci-layout = %q, want version 1.0.0", oci["oci-layout"])
	}
	top := decode[v1.IndexManifest](t, []byte(oci["index.json"])).Manifests
	if len(top) != 1 || top[0].Annotations["io.containerd.image.name"] != reference {
		t.Fatalf("index.json lists %+v, want one entry named %s", top, reference)
	}
	var platforms []string
	for _, image := range decode[v1.IndexManifest](t, oci.blob(t, top[0])).Manifests {
		platforms = append(platforms, image.Platform.String())
		checkImage(t, oci, image)
	}
	if want := []string{"linux/amd64", "linux/arm64"}; !slices.Equal(platforms, want) {
		t.Errorf("platforms = %v, want %v", platforms, want)
	}
}

func checkImage(t *testing.T, oci files, image v1.Descriptor) {
	t.Helper()
	arch := image.Platform.Architecture
	manifest := decode[v1.Manifest](t, oci.blob(t, image))
	config := decode[v1.ConfigFile](t, oci.blob(t, manifest.Config))
	if config.OS != "linux" || config.Architecture != arch || config.Config.User != "65532:65532" {
		t.Errorf("config = %+v, want linux/%s and user 65532:65532", config, arch)
	}
	if len(manifest.Layers) != 1 {
		t.Fatalf("%s has %d layers, want 1", arch, len(manifest.Layers))
	}
	layer, err := gzip.NewReader(bytes.NewReader(oci.blob(t, manifest.Layers[0])))
	must(t, err)
	plain, err := io.ReadAll(layer)
	must(t, err)
	if got, want := fmt.Sprint(config.RootFS.DiffIDs), fmt.Sprintf("[sha256:%x]", sha256.Sum256(plain)); got != want {
		t.Errorf("%s diff IDs = %s, want %s", arch, got, want)
	}
	want := files{"wattpack": "wattpack for " + arch, "wattpack-scheduler": "wattpack-scheduler for " + arch}
	if got := untar(t, bytes.NewReader(plain), 0o755); !maps.Equal(got, want) {
		t.Errorf("%s holds %v, want %v", arch, got, want)
	}
}

func TestArchiveIgnoresTimesModesAndArgumentOrder(t *testing.T) {
	later := epoch.AddDate(50, 0, 0)
	first := build(t, programs(t, "amd64", 0o600, epoch), programs(t, "arm64", 0o600, epoch))
	second := build(t, programs(t, "arm64", 0o755, later), programs(t, "amd64", 0o755, later))
	if !bytes.Equal(first, second) {
		t.Error("the same programs gave different archives")
	}
}

func TestOnlyAGoodBuildReplacesTheArchive(t *testing.T) {
	good := programs(t, "amd64", 0o755, epoch)
	for _, tc := range []struct {
		name, reference string
		args            []string
		wantErr         string
	}{
		{"good", reference, []string{good}, ""},
		{"no tag", "localhost/wattpack", []string{good}, "--name"},
		{"empty tag", "localhost/wattpack:", []string{good}, "--name"},
		{"no architecture", reference, nil, "no architecture"},
		{"no directory", reference, []string{"amd64"}, "ARCH=DIR"},
		{"repeated architecture", reference, []string{good, good}, "twice"},
		{"nothing built", reference, []string{good, "arm64=" + t.TempDir()}, "linux/arm64: build the programs"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			output := filepath.Join(t.TempDir(), "image.tar")
			must(t, os.WriteFile(output, []byte("old"), 0o644))
			err := run(tc.reference, output, tc.args)
			if (err == nil) != (tc.wantErr == "") || !strings.Contains(fmt.Sprint(err), tc.wantErr) {
				t.Fatalf("error = %v, want %q", err, tc.wantErr)
			}
			content, readErr := os.ReadFile(output)
			must(t, readErr)
			if kept := string(content) == "old"; kept != (err != nil) {
				t.Errorf("old archive kept = %t after error %v", kept, err)
			}
			if entries, _ := os.ReadDir(filepath.Dir(output)); len(entries) != 1 {
				t.Errorf("left behind %v, want only the archive", entries)
			}
		})
	}
}
