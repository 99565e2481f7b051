package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/diff"

	"github.com/wattpack/wattpack/internal/reference/referencetest"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

const header = "name,cpu_milli,memory_mib,num_gpu,qos,creation_time,deletion_time\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func podsFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pods.csv")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestRowsBecomeATrace(t *testing.T) {
	path := podsFile(t, header+`last,64000,262144,8,Guaranteed,9900500,9900600
already-running,2000,1024,1,LS,100,9900060
already-ended,2000,1024,1,LS,100,9900000
no-memory,500,0,0,BE,9900010,9900040
no-time,500,64,0,BE,9900020,9900020
too-many-cores,64001,64,0,BE,9900020,9900030
too-much-memory,500,262145,0,BE,9900020,9900030
`)
	output := t.TempDir()
	var said strings.Builder
	must(t, run(&said, path, output))

	got, err := os.ReadFile(filepath.Join(output, "bench", "uniform", "trace.csv"))
	must(t, err)
	const want = `name,arrival_s,duration_s,cpu,memory,kind,usage,startup_s,deadline_s
p0,0,60,2000m,1Gi,service,0.6,0,
p1,10,30,500m,1048.576k,job,0.6,0,
p2,500,100,64000m,256Gi,job,0.6,0,
`
	if string(got) != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if !strings.Contains(said.String(), "will not give the published figures") {
		t.Errorf("three pods passed for the public file:\n%s", &said)
	}
}

func TestAWrongFileIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "is empty",
		"sn,cpu_milli,memory_mib,gpu,model\n":  "--pods takes openb_pod_list_default.csv",
		"<!DOCTYPE html>\n<html></html>\n":     "--pods takes openb_pod_list_default.csv",
		header + "a,500,64,0,BE,10,20\n":       "no pod that runs after second 9900000",
		header + "a,500,64,0,BE,9900000\n":     "line 2, column deletion_time: the cell is empty",
		header + "a,500,64,0,BE,9900000,99\n":  "line 2, column deletion_time: 99 is before",
		header + "a,0.5,64,0,BE,0,9900001\n":   "line 2, column cpu_milli: 0.5 is not a whole number",
		header + "a,500,64,0,Gold,0,9900001\n": `line 2, column qos: "Gold" is none of`,
	} {
		output := filepath.Join(t.TempDir(), "output")
		if err := run(io.Discard, podsFile(t, text), output); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
		if _, err := os.Stat(output); err == nil {
			t.Errorf("%q: the output was written", text)
		}
	}
}

func TestThePublicFileGivesTheBenchmarksScenarios(t *testing.T) {
	output := t.TempDir()
	var said strings.Builder
	must(t, run(&said, referencetest.Path(t, "data/raw/"+publicFile), output))
	if strings.Contains(said.String(), "will not give") {
		t.Errorf("the public file was doubted:\n%s", &said)
	}
	for _, name := range []string{"bench/mixed", "bench/uniform"} {
		gotNodes, gotPods := readScenario(t, filepath.Join(output, name))
		wantNodes, wantPods := readScenario(t, referencetest.Path(t, name))
		if !equality.Semantic.DeepEqual(gotNodes, wantNodes) {
			t.Errorf("%s has other nodes:\n%s", name, diff.Diff(wantNodes, gotNodes))
		}
		if !slices.Equal(gotPods, wantPods) {
			t.Errorf("%s has other pods", name)
		}
	}
}

func readScenario(t *testing.T, folder string) ([]*v1.Node, []trace.Pod) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder, "nodes.json"))
	must(t, err)
	// The nodes' UIDs are made from this name, so it leaves out the folder.
	file, err := objects.Parse("nodes.json", data)
	must(t, err)
	nodes, err := file.Nodes()
	must(t, err)
	pods, err := trace.Read(filepath.Join(folder, "trace.csv"))
	must(t, err)
	return nodes, pods
}
