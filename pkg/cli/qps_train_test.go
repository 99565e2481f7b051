package cli

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/pkg/qps"
)

// samplesFile is synthetic. With 1.5% of noise, resnet serves 40 − 0.3·CPU on frugal, and
// 90 − 0.8·CPU on hungry, which alone has a temperature.
const samplesFile = "testdata/samples.csv"

func trainedModel(t *testing.T) string {
	t.Helper()
	model, status := offline(t, "", "qps", "train", "--samples", samplesFile, "--out", "-", "-o", "json")
	var first json.RawMessage // the report follows
	if err := json.NewDecoder(strings.NewReader(model)).Decode(&first); err != nil || status != 0 {
		t.Fatal(err, model)
	}
	return string(first)
}

// inScratch moves to a directory that holds only the given files.
func inScratch(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, data := range files {
		if err := os.WriteFile(name, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTrainWritesEveryProduct(t *testing.T) {
	inScratch(t, map[string]string{"s.csv": read(t, samplesFile) + "Resnet,1,frugal,1,1,,1,1,,1\n", "s.csv.recording.json": `{"window": "1m0s"}`})
	output, status := offline(t, "", strings.Fields("qps train --samples s.csv --out m.json --configmap c.yaml --plot p.svg -o json")...)
	var report trainReport
	if err := json.Unmarshal([]byte(output), &report); err != nil || status != 0 {
		t.Fatal(err, output)
	}
	if len(report.Results) != 3 || len(report.Warnings) != 1 || report.Results[0].HeldOutError > report.Results[0].BaselineError/2 {
		t.Errorf("got %s", output)
	}
	var configMap v1.ConfigMap
	if err := yaml.UnmarshalStrict([]byte(read(t, "c.yaml")), &configMap); err != nil || configMap.Kind != "ConfigMap" || configMap.Name != "wattpack-qps-model" {
		t.Errorf("got %+v, %v", configMap, err)
	}
	for _, data := range []string{read(t, "m.json"), configMap.Data["model.json"]} {
		if model, err := qps.Parse([]byte(data)); err != nil || model.Recording == nil || model.Recording.Window != "1m0s" {
			t.Errorf("got %+v, %v", model, err)
		}
	}
	if !strings.Contains(read(t, "p.svg"), ">hungry<") {
		t.Error("the plot lacks a device")
	}
}

func TestAFailedTrainingDestroysNothing(t *testing.T) {
	samples := read(t, samplesFile)
	files := map[string]string{
		"s.csv": samples, "m.json": "old", "r.csv": samples, "r.csv.recording.json": "[",
		"few.csv": strings.Join(strings.Split(samples, "\n")[:4], "\n"), "nan.csv": strings.Replace(samples, "1.5", "NaN", 1),
	}
	inScratch(t, files)
	for args, want := range map[string]string{
		"few.csv":                     "it has 3 and needs 8",
		"nan.csv":                     "line 2, column memory_gb",
		"r.csv":                       "r.csv.recording.json is not",
		"s.csv --plot absent/p.png":   "cannot write absent/p.png",
		"s.csv --plot p.gif":          "must end in .svg",
		"s.csv --configmap .":         "is a directory",
		"s.csv --configmap ./s.csv":   "named twice",
		"s.csv --out - --configmap -": "named twice",
	} {
		output, status := offline(t, "", strings.Fields("qps train --out m.json --samples "+args)...)
		left, _ := filepath.Glob("*")
		if status == 0 || !strings.Contains(output, want) || read(t, "m.json") != "old" || read(t, "s.csv") != samples || len(left) != len(files) {
			t.Errorf("%s: got status %d, files %v and %s", args, status, left, output)
		}
	}
}

func TestPredictFollowsTheSamples(t *testing.T) {
	output, _ := offline(t, trainedModel(t), strings.Fields("qps predict --model - --workload resnet --device hungry --cpu 50% --memory 30 --temp 50 -o json")...)
	var r predictReport
	if err := json.Unmarshal([]byte(output), &r); err != nil || math.Abs(r.QPS-(90-0.8*50)) > 1 || math.Abs(r.During.CPU-75) > 0.01 || len(r.Notes) > 0 {
		t.Errorf("got %s, %v", output, err)
	}
}

func TestWhatIsSaidOfAModel(t *testing.T) {
	pod := strings.Replace(read(t, podFile), "wattpack", "wattpack-inference", 1)
	model := trainedModel(t)
	inScratch(t, map[string]string{
		"m": model, "v2": strings.Replace(model, `"version": 1`, `"version": 2`, 1), "nodes": read(t, nodesFile),
		"pod": pod, "yolo": strings.Replace(pod, "metadata:", "metadata:\n  labels: {wattpack.io/workload: yolo, MEM_REQ: '5'}", 1),
	})
	const predict, explain = "qps predict --model m --workload resnet --device hungry --cpu 30 --memory 30 ", "explain --nodes nodes -f "
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"qps trian", 2, "unknown command"},
		{"qps train", 2, "--samples"},
		{"qps predict --model m", 2, `"cpu", "device"`},
		{predict, 0, "hottest trained on is assumed: 62"},
		{predict + "--cpu 99", 0, "clamped to 71"},
		{predict + "--device frugal --temp 50", 0, "--temp is ignored"},
		{predict + "--cpu NaN", 2, "from 0 to 100"},
		{predict + "--temp 300", 2, "from -40 to 150"},
		{predict + "--workload x", 1, "it has bert, resnet"},
		{predict + "--device x", 1, "it has frugal, hungry"},
		{predict + "--model v2", 1, "version 2, and this Wattpack reads version 1"},
		{explain + "pod", 0, "There is no QPS model"},
		{explain + "pod --model m", 0, "Class: resnet Goes to: hungry"},
		{explain + "pod --model m", 0, "hungry 0% > 30% 0% > 30% - > 70°C 85.9"},
		{explain + "pod --model m", 0, "scores 0 on unknown"},
		{explain + "yolo --model m", 0, `not trained on the workload "yolo", so the pod counts as bert`},
		{explain + "pod --model pod", 1, "not a QPS model"},
	} {
		output, status := offline(t, "", strings.Fields(c.args)...)
		if status != c.status || !strings.Contains(strings.Join(strings.Fields(output), " "), c.want) {
			t.Errorf("%s: got status %d, want %d and %q in:\n%s", c.args, status, c.status, c.want, output)
		}
	}
}
