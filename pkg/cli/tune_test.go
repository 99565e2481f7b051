package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wattpack/wattpack/manifests"
)

func TestRecordAndTuneRefuseBadCommandLines(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("old.csv", []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"record --nodes n":                          "give --nodes and --trace",
		"record --nodes n --trace n":                "named twice",
		"record --nodes n --trace -":                "not a plain file",
		"record --nodes n --trace old.csv":          "pass --force",
		"record --nodes n --trace old.csv --force":  "no cluster is configured",
		"record --nodes n --trace absent/t":         "cannot write absent/t",
		"record --nodes n --trace t --duration -1s": "negative",
		"tune":                                      "give --out",
		"tune --out s --evaluations 1":              "from 4 to",
		"tune --out s --max-wait 5":                 "such as 10s",
		"tune --out absent/s":                       "cannot write absent/s",
		"tune --out old.csv --config old.csv":       "named twice",
		"tune --out s --profile default-scheduler":  "choose from wattpack",
		"tune --out s --profile wattpack-inference": "no energy weights to balance",
	} {
		if output, status := offline(t, "", strings.Fields(args)...); status == 0 || !strings.Contains(output, want) {
			t.Errorf("%s: status %d and %q, want %q", args, status, output, want)
		}
	}
	if files, _ := filepath.Glob("*"); len(files) != 1 || read(t, "old.csv") != "earlier" {
		t.Errorf("the files changed: %v", files)
	}
}

func TestTuneWritesBetterWeightsAndHowToInstallThem(t *testing.T) {
	t.Chdir(t.TempDir())
	// Packing favours the small node, which costs ten times the watts a core.
	const node = "---\n{apiVersion: v1, kind: Node, metadata: {name: %s, annotations: {wattpack.io/power-curve: '%s'}}, status: {capacity: {cpu: %d, memory: %[3]dGi, pods: 99}}}\n"
	pods := "name,arrival_s,duration_s,cpu,memory\n"
	for i := range 10 {
		pods += fmt.Sprintf("p%d,%d,900,2,2Gi\n", i, i*1000)
	}
	start := strings.NewReplacer("EnergyAwareEATSVM\n            weight: 12", "EnergyAwareEATSVM\n            weight: 1",
		"VectorBinPacking\n            weight: 1\n          - name: ResourceVectorSimilarity\n            weight: 6",
		"VectorBinPacking\n            weight: 2\n          - name: ResourceVectorSimilarity\n            weight: 1").Replace(string(manifests.SchedulerConfig))
	for name, data := range map[string]string{"n": fmt.Sprintf(node, "large", "50,114", 64) + fmt.Sprintf(node, "small", "50,90", 4), "t": pods, "c": start} {
		if err := os.WriteFile(name, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	args := []string{"tune", "--nodes", "n", "--trace", "t", "--config", "c", "--evaluations", "32", "--out", "it's.yaml"}
	output, _ := offline(t, "", append(args, "-o", "json")...)
	var got tuneOutput
	if err := json.Unmarshal([]byte(output), &got); err != nil || !got.Adopted || got.HeldOut.Tuned.EnergyKWh >= got.HeldOut.Start.EnergyKWh {
		t.Fatalf("error %v, output:\n%s", err, output)
	}
	if want := fmt.Sprintf("EnergyAwareEATSVM\n            weight: %d\n          - name: VectorBinPacking", got.Tuned["EnergyAwareEATSVM"]); !strings.Contains(read(t, "it's.yaml"), want) {
		t.Errorf("the file lacks %q", want)
	}
	output, _ = offline(t, "", args...)
	t.Log("\n" + output)
	if !strings.Contains(output, `< 'it'\''s.yaml' |`) {
		t.Error("the command does not quote the file's name")
	}
}
