// Package docs checks the manual against the code.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/test/internal/source"
)

const root = "../.."

func manual(t *testing.T) source.Files {
	return source.Read(t, root, ".md").Under("docs", "README.md")
}

func code(t *testing.T) source.Files { return source.Read(t, root, ".go").ShippedCode() }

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
	coded := code(t).Under("pkg/apis", "pkg/qps", "internal").Matches(`"` + key)
	told := manual(t).Matches(`[^.]` + key)
	wantAmong(t, coded, told, "is not in the manual")
	wantAmong(t, told, coded, "is not in the code")
}

func TestMetricsAgreeWithTheCode(t *testing.T) {
	const metric = source.MetricPattern
	coded := code(t).Matches(`"` + metric)
	wantAmong(t, coded, manual(t).Matches(metric), "is not in the manual")
	wantAmong(t, manual(t).Matches(metric), coded, "is not in the code")
	wantAmong(t, source.Read(t, root, ".json").Under("manifests").Matches(metric), coded, "is on the dashboard, but not in the code")
}

// The start pages and guides are to be read through, so together they stay short. The concepts are no guide.
func TestTheGuidesStayShort(t *testing.T) {
	const limit = 8000
	guides := manual(t).Under("docs/start", "docs/guides")
	delete(guides, "docs/start/concepts.md")
	words := 0
	for _, text := range guides {
		words += len(strings.Fields(text))
	}
	if words == 0 || words >= limit {
		t.Errorf("the guides have %d words, and must have under %d", words, limit)
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	pages := manual(t).Under("docs")
	listed := pages.Under("docs/README.md").Matches(`\]\(([^):#]+)`)
	for page := range pages {
		name := strings.TrimPrefix(page, "docs/")
		if name != "README.md" && !slices.Contains(listed, name) {
			t.Errorf("docs/README.md does not list %s", name)
		}
	}
}

func TestTheManualsConfigurationsLoad(t *testing.T) {
	blocks := manual(t).Matches("(?s)```yaml\n((?:telemetry|power|autoscaling|price|grid):.*?)```")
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
		for _, link := range (source.Files{page: text}).Matches(`\]\(([^):]+)\)`) {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(page), file)
			if file == "" {
				target = page
			}
			named := slices.ContainsFunc(source.Files{target: pages[target]}.Matches(`(?m)^#+ (.*)$`), func(heading string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
			})
			if _, err := os.Stat(filepath.Join(root, target)); err != nil || anchor != "" && !named {
				t.Errorf("%s links to %s", page, link)
			}
		}
	}
}
