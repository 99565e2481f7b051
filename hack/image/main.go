// Command image packs built programs into a multi-architecture OCI archive,
// without a container engine. The same programs always give the same bytes.
//
//	image --name localhost/wattpack:TAG --output image.tar amd64=DIR arm64=DIR
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

func main() {
	reference := flag.String("name", "", "the image's full name, such as localhost/wattpack:v1.2.3")
	output := flag.String("output", "", "the archive to write")
	flag.Parse()
	if err := run(*reference, *output, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
	fmt.Printf("Wrote %s to %s\n", *reference, *output)
}

func run(reference, output string, args []string) error {
	tag, err := name.NewTag(reference, name.WithDefaultTag(""))
	if err != nil || tag.TagStr() == "" {
		return fmt.Errorf("--name %q is not of the form REGISTRY/REPOSITORY:TAG", reference)
	}
	if output == "" {
		return errors.New("--output is required")
	}
	dirs, err := parseDirs(args)
	if err != nil {
		return err
	}
	index, err := newIndex(dirs)
	if err != nil {
		return err
	}
	return writeArchive(output, index, tag)
}

// parseDirs turns ARCH=DIR arguments into a directory for each architecture.
func parseDirs(args []string) (map[string]string, error) {
	if len(args) == 0 {
		return nil, errors.New("no architecture given: pass ARCH=DIR for each")
	}
	dirs := map[string]string{}
	for _, arg := range args {
		arch, dir, _ := strings.Cut(arg, "=")
		if arch == "" || dir == "" {
			return nil, fmt.Errorf("argument %q is not of the form ARCH=DIR", arg)
		}
		if _, seen := dirs[arch]; seen {
			return nil, fmt.Errorf("architecture %s is given twice", arch)
		}
		dirs[arch] = dir
	}
	return dirs, nil
}
