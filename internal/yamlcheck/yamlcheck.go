// Package yamlcheck refuses YAML that would lose data or fill memory when it is decoded.
// It looks at the syntax tree, in which aliases are not yet copied out.
package yamlcheck

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
)

const (
	// maxCopied is the most that a file's aliases may add to it, in bytes.
	maxCopied = 4 << 20
	// nodeSize is what a value counts for besides its text, so that empty ones count too.
	nodeSize = 8
)

// ErrAliases says that a file's aliases would copy too much.
var ErrAliases = fmt.Errorf("aliases (*name) expand past the limit of %d MiB; use fewer, or shorten what they repeat", maxCopied>>20)

// Check reads every document of a file, and returns the number, from 1, of the last that is
// not empty. With an error it returns the number of the document at fault.
func Check(data []byte) (int, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var aliases expansion
	var last int
	for number := 1; ; number++ {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return last, nil
		} else if err != nil {
			return number, withLikelyCause(err, data)
		}
		if err := aliases.add(&document, nil); err != nil {
			return number, err
		}
		for _, root := range document.Content {
			if err := checkKeys(root, true); err != nil {
				return number, err
			}
			if root.ShortTag() != "!!null" {
				last = number
			}
		}
	}
}

// likelyCauses are what editors and web pages leave in a file, and the parser does not name.
var likelyCauses = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile(`(?m)^ *\t`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`\x{A0}`), "has a no-break space; use a plain one"},
}

func withLikelyCause(err error, data []byte) error {
	for _, likely := range likelyCauses {
		if at := likely.pattern.FindIndex(data); at != nil {
			return fmt.Errorf("%w (line %d %s)", err, 1+bytes.Count(data[:at[0]], []byte("\n")), likely.cause)
		}
	}
	return err
}

// An expansion counts the bytes that aliases copy. Counting stops at the limit, which
// bounds the time taken, and ends an alias that holds itself.
type expansion struct{ copied int }

// add counts what is copied under node. within is the alias being followed, or nil.
func (e *expansion) add(node, within *yaml.Node) error {
	if within != nil {
		e.copied += nodeSize + len(node.Value)
		if e.copied > maxCopied {
			return fmt.Errorf("line %d: %w", within.Line, ErrAliases)
		}
	}
	if node.Kind == yaml.AliasNode {
		return e.add(node.Alias, node)
	}
	for _, child := range node.Content {
		if err := e.add(child, within); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys refuses a repeated key, of which a decoder would keep only the last. Below the
// top, one with the same plain value passes: nothing is lost, and Helm charts repeat labels.
func checkKeys(node *yaml.Node, top bool) error {
	seen := map[string]int{}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind != yaml.ScalarNode || key.ShortTag() == "!!merge" {
			continue
		}
		first, repeated := seen[key.Value]
		if !repeated {
			seen[key.Value] = i
			continue
		}
		if !top && samePlainValue(node.Content[first+1], node.Content[i+1]) {
			continue
		}
		remedy := "keep one"
		startsManifest := key.Value == "apiVersion" || key.Value == "kind"
		if top && startsManifest {
			remedy = "if manifests were joined, put a line of --- between them"
		}
		return fmt.Errorf("line %d: key %.40q is already defined at line %d; %s", key.Line, key.Value, node.Content[first].Line, remedy)
	}
	for _, child := range node.Content {
		if err := checkKeys(child, false); err != nil {
			return err
		}
	}
	return nil
}

func samePlainValue(a, b *yaml.Node) bool {
	return a.Kind == yaml.ScalarNode && b.Kind == yaml.ScalarNode && a.Value == b.Value
}
