package record

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/qps"
)

func TestCPUAndMemoryAreGradedIndependently(t *testing.T) {
	for levels := 2; levels <= 12; levels++ {
		var cpu, memory []float64
		for _, g := range Grades(4*levels, levels) {
			cpu, memory = append(cpu, g.CPU), append(memory, g.Memory)
		}
		if r := stat.Correlation(cpu, memory, nil); !(math.Abs(r) < 1e-9) {
			t.Errorf("at %d levels their correlation is %g", levels, r)
		}
	}
}

func TestQPSFromALog(t *testing.T) {
	for _, c := range []struct {
		log     string
		pattern *regexp.Regexp
		want    float64
	}{
		{"Samples per second: 1\r\nSamples per second: 1.5e+03\r\n", nil, 1500},
		{"Scheduled samples per second : 9\nCompleted samples per second    : 8.5\n", nil, 8.5},
		{"QPS w/ loadgen overhead         : 40\nQPS w/o loadgen overhead        : 41\n", nil, 41},
		{"Samples per second: 1\nrate=7/s", regexp.MustCompile(`rate=(\d+)`), 7},
		{"Samples per second: nan", nil, 0},
		{"Samples per second: 1,234", nil, 0},
		{"Samples per second: 1", regexp.MustCompile(`rate=(\d+)`), 0},
	} {
		if got, err := QPS(c.log, c.pattern); got != c.want || (err != nil) != (c.want == 0) {
			t.Errorf("%q gives %g and %v, want %g", c.log, got, err, c.want)
		}
	}
}

func TestAppendingToFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "workload,memory_gb,device,cpu_before,memory_before,cpu_during,memory_during,qps,note\nw,1,d,2,3,4,5,6,keep\n"
	const reordered = "Note,QPS,temp_during,temp_before,workload,memory_gb,device,cpu_before,memory_before,cpu_during,memory_during\nkeep,6,,,w,1,d,2,3,4,5"
	old := qps.Sample{Workload: "w", Device: "d", MemoryGB: 1, Before: qps.Readings{CPU: 2, Memory: 3}, During: qps.Readings{CPU: 4, Memory: 5}, QPS: 6}
	added := old
	added.Device, added.Before.Temperature, added.QPS = "=d", apis.Known(-3), 7
	for name, content := range map[string]string{
		"no temperature": plain, "no final newline": reordered, "title": "Samples\n" + reordered,
		"semicolons":   strings.ReplaceAll(reordered, ",", ";"),
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(reordered, "\n", "\r\n"),
		"UTF-16":       "\xff\xfe" + strings.Join(strings.Split(reordered, ""), "\x00") + "\x00",
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "samples.csv")
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			f, err := openFile(path, qps.Recording{}, t.Logf)
			if err == nil {
				err = f.add(added)
			}
			if err != nil {
				t.Fatal(err)
			}
			got, err := qps.ReadSamples(path)
			text, _ := os.ReadFile(path)
			if err != nil || len(got) != 2 || got[0] != old || got[1] != added || !strings.Contains(string(text), "keep") {
				t.Errorf("error %v, and the file:\n%s", err, text)
			}
		})
	}
}
