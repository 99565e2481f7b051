package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/live"
)

const (
	nodesFile = "testdata/nodes.yaml"
	podFile   = "testdata/pod.yaml"
)

// offline runs a command line with no cluster configured, and fails if it falls back on
// kubectl's default server, which it moves to one of its own.
func offline(t *testing.T, stdin string, args ...string) (output string, status int) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("requested %s", r.URL) }))
	defer server.Close()
	defaults := clientcmd.ClusterDefaults
	defer func() { clientcmd.ClusterDefaults = defaults }()
	clientcmd.ClusterDefaults.Server = server.URL
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")

	var out strings.Builder
	status = Run(t.Context(), args, genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &out, ErrOut: &out})
	return out.String(), status
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestCommandLines(t *testing.T) {
	const explain = "explain --nodes " + nodesFile
	pod, config := read(t, podFile), string(manifests.SchedulerConfig)
	for name, c := range map[string]struct {
		args, stdin string
		status      int
		want        string
	}{
		"version":         {"version", "", 0, "wattpack " + manifests.Version()},
		"unknown command": {"explian", "", 2, "explain"},
		"unknown format":  {"status -o yaml", "", 2, "want table or json; see 'wattpack status --help'"},
		"no pod":          {"explain", "", 2, "name a pod"},
		"stdin twice":     {"explain -f - --nodes -", "", 2, "only one file"},
		"bad address":     {"status --prometheus-url prom", "", 2, "starts with http://"},
		"nameless pod":    {explain + " -f -", strings.Replace(pod, "name: web", "", 1), 1, "set metadata.name"},
		"no cluster":      {"status", "", 1, "wattpack: no cluster is configured; pass --kubeconfig"},
		"missing file":    {explain + " -f absent.yaml", "", 1, "cannot read absent.yaml"},
		"missing pod":     {explain + " web", "", 1, `no pending or running pod "web"`},
		"missing profile": {explain + " -f - --profile x", pod, 1, "has wattpack, wattpack-classic"},
		"winner":          {explain + " -f -", pod, 0, "* frugal"},
		"guess":           {explain + " -f -", pod, 0, "~25.00 W"}, // 2 cores at the generic 12.5 W
		"ties":            {explain + " -f -", pod, 0, "TaintToleration=10000"},
		"bad annotation":  {explain + " -f -", pod, 0, `Node unknown: greenFactor: "abc" is ignored`},
		"nothing fits":    {explain + " -f -", strings.Replace(pod, `"2"`, `"64"`, 1), 0, "Insufficient cpu"},
		"other scheduler": {explain + " -f -", strings.Replace(pod, "wattpack", "volcano", 1), 0, `names the scheduler "volcano"`},
		"escape sequence": {explain + " -f -", strings.Replace(pod, "web", `"a\e[2Jb"`, 1), 0, "a\uFFFD[2Jb"},
		"doctor alone":    {"doctor", "", 1, "Fix: pass --kubeconfig"},
		"valid file":      {"doctor --config -", config, 0, "standard input is valid"},
		"invalid file":    {"doctor --config -", strings.Replace(config, "weight: 12", "weight: 0", 1), 1, "profiles[0].plugins.score.enabled[0].weight"},
	} {
		t.Run(name, func(t *testing.T) {
			output, status := offline(t, c.stdin, strings.Fields(c.args)...)
			if status != c.status || !strings.Contains(output, c.want) {
				t.Errorf("got status %d, want %d and %q in:\n%s", status, c.status, c.want, output)
			}
			for line := range strings.Lines(output) {
				if !strings.HasPrefix(line, "wattpack:") && width(line) > pageWidth+1 {
					t.Errorf("too wide: %s", line)
				}
			}
		})
	}
}

func TestABoundPodIsNotInItsOwnWay(t *testing.T) {
	// 20 of frugal's 32 cores fit only once.
	bound := strings.Replace(read(t, podFile), `"2"`, `"20"`, 1) + "  nodeName: frugal\n"
	saved := read(t, nodesFile) + "---\n" + bound
	explain := func(saved string) (e live.Explanation) {
		output, _ := offline(t, saved, "explain", "web", "--nodes", "-", "-o", "json")
		if err := json.Unmarshal([]byte(output), &e); err != nil {
			t.Fatal(err, output)
		}
		return e
	}
	// frugal's curve rises 1 W a core.
	if e := explain(saved); e.CurrentNode != "frugal" || e.Best[0] != "frugal" || e.Nodes[0].AddedWatts != 20 {
		t.Errorf("alone: now on %q, %+v", e.CurrentNode, e.Explanation)
	}
	if e := explain(saved + "---\n" + strings.Replace(bound, "web", "twin", 1)); e.Best[0] != "hungry" {
		t.Errorf("beside a twin: %+v", e.Explanation)
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, cmd := range newApp(genericiooptions.IOStreams{}).rootCommand().Commands() {
		if !strings.Contains(cmd.Example, "wattpack "+cmd.Name()) {
			t.Errorf("%s has no example", cmd.Name())
		}
	}
}

func TestAWideTableContinuesBelow(t *testing.T) {
	long := column{heading: "H", right: true, cells: []string{strings.Repeat("9", 50)}}
	var p page
	p.wideTable(column{heading: "KEY", cells: []string{"row"}}, long, long, long)
	if got := p.String(); strings.Count(got, "row") != 2 || strings.Count(got, "9") != 150 {
		t.Errorf("want three columns in two tables:\n%s", got)
	}
}
