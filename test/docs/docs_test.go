// Package docs checks the manual against the code.
package docs

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

const root = "../.."

// files returns, by path, those under some folders that end in a suffix, tests aside.
func files(t *testing.T, suffix string, folders ...string) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, folder := range folders {
		if err := filepath.WalkDir(filepath.Join(root, folder), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, suffix) || strings.HasSuffix(path, "_test.go") {
				return err
			}
			data, err := os.ReadFile(path)
			found[path] = string(data)
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	return found
}

func manual(t *testing.T) map[string]string { return files(t, ".md", "docs", "README.md") }

// matches returns each text that the pattern's group takes, once.
func matches(texts map[string]string, pattern string) (found []string) {
	expression := regexp.MustCompile(pattern)
	for _, text := range texts {
		for _, match := range expression.FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func wantAmong(t *testing.T, names, known []string, otherwise string) {
	t.Helper()
	if len(names) == 0 {
		t.Errorf("nothing was found of which to ask whether it %s", otherwise)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			t.Errorf("%s %s", name, otherwise)
		}
	}
}

func TestKeysAgreeWithTheCode(t *testing.T) {
	const key = `(wattpack\.io/[a-z][a-z-]+[a-z])[^a-z0-9]`
	coded, told := matches(files(t, ".go", "pkg/apis", "pkg/qps"), `"`+key), matches(manual(t), `[^.]`+key)
	wantAmong(t, coded, told, "is not in the manual")
	wantAmong(t, told, coded, "is not in the code")
}

func TestMetricsAgreeWithTheCode(t *testing.T) {
	const metric = `(wattpack_[a-z0-9]+_[a-z0-9_]+)`
	coded := matches(files(t, ".go", "pkg"), `"`+metric)
	wantAmong(t, coded, matches(manual(t), metric), "is not in the manual")
	wantAmong(t, matches(manual(t), metric), coded, "is not in the code")
	wantAmong(t, matches(files(t, ".json", "manifests"), metric), coded, "is on the dashboard, but not in the code")
}

// A setting's row names it by its path, with or without its section, and gives its default.
func TestEverySettingIsListedWithItsDefault(t *testing.T) {
	encoded, err := json.Marshal(apis.DefaultConfiguration())
	var tree map[string]any
	if err != nil || json.Unmarshal(encoded, &tree) != nil {
		t.Fatal(err)
	}
	rows := matches(manual(t), `(?m)^(\| .*)$`)
	var visit func(path string, value any)
	visit = func(path string, value any) {
		if branch, ok := value.(map[string]any); ok {
			for name, leaf := range branch {
				visit(strings.TrimPrefix(path+"."+name, "."), leaf)
			}
			return
		}
		_, within, _ := strings.Cut(path, ".")
		if !slices.ContainsFunc(rows, func(row string) bool {
			cells := strings.Split(row, "|")
			return len(cells) > 3 && (strings.Contains(cells[1], "`"+path+"`") || strings.Contains(cells[1], "`"+within+"`")) && gives(cells[2], value)
		}) {
			t.Errorf("no table gives %s its default, %v", path, value)
		}
	}
	visit("", tree)
}

func gives(cell string, value any) bool {
	want := fmt.Sprint(value)
	return value == nil || want == "" || slices.ContainsFunc(strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune("`, ", r) }), func(word string) bool {
		d, err := time.ParseDuration(word)
		return word == want || err == nil && d.String() == want
	})
}

func TestTheManualsConfigurationsLoad(t *testing.T) {
	blocks := matches(manual(t), "(?s)```yaml\n((?:telemetry|power|autoscaling):.*?)```")
	if len(blocks) == 0 {
		t.Error("none was found")
	}
	for _, block := range blocks {
		if _, err := apis.LoadConfiguration([]byte("apiVersion: config.wattpack.io/v1alpha1\nkind: WattpackConfiguration\n" + block)); err != nil {
			t.Errorf("%v\n%s", err, block)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, punctuation := manual(t), regexp.MustCompile(`[^a-z0-9 -]`)
	for page, text := range pages {
		for _, link := range matches(map[string]string{page: text}, `\]\(([^):]+)\)`) {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(page), file)
			if file == "" {
				target = page
			}
			named := slices.ContainsFunc(matches(map[string]string{target: pages[target]}, `(?m)^#+ (.*)$`), func(heading string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
			})
			if _, err := os.Stat(target); err != nil || anchor != "" && !named {
				t.Errorf("%s links to %s", page, link)
			}
		}
	}
}
