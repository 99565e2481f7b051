package objects

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize is the most that is read of a file, in bytes.
const maxFileSize = 64 << 20

// Stdin is the path that stands for standard input.
const Stdin = "-"

// NameOf returns what messages call the file at path.
func NameOf(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// ReadFile returns the text of the file at path, or of stdin if path is "-". Like kubectl,
// it honours a byte order mark, which PowerShell's redirection writes.
func ReadFile(path string, stdin io.Reader) ([]byte, error) {
	source := stdin
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, unreadable(path, err)
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is over the limit of %d MiB; save fewer objects in it", NameOf(path), maxFileSize>>20)
	}
	return data, nil
}

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w; check the path", NameOf(path), err)
}
