package cli

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// twoServers leaves out the number of pods, as a file written by hand may.
const twoServers = `
{apiVersion: v1, kind: List, items: [
  {apiVersion: v1, kind: Node, metadata: {name: frugal, annotations: {wattpack.io/power-curve: "50,82"}},
   status: {capacity: {cpu: "32", memory: 64Gi}}},
  {apiVersion: v1, kind: Node, metadata: {name: hungry, annotations: {wattpack.io/power-curve: "50,690"}},
   status: {capacity: {cpu: "64", memory: 128Gi}}}]}`

// simulationFiles moves to a directory that holds a trace of one hour, and nodes for it.
func simulationFiles(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	const header = "name,arrival_s,duration_s,cpu,memory,deadline_s\n"
	for name, content := range map[string]string{
		"nodes.yaml": twoServers,
		"trace.csv":  header + "=sum,0,3600,8,1Gi,\n",
		"hard.csv":   header + "whale,0,60,999,1Gi,\nlate,0,60,1,1Gi,30\nprompt,0,60,1,1Gi,90\n",
		"old.html":   "old",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSimulateCommandLines(t *testing.T) {
	simulationFiles(t)
	const files, piped = "--nodes nodes.yaml --trace trace.csv ", "--nodes - --trace trace.csv"
	for name, c := range map[string]struct {
		args, stdin string
		status      int
		want        string
	}{
		"marked":           {files, "", 0, "Simulated: 1 pod on 2 nodes over 60.0 minutes"},
		"saving":           {files + "--profile default-scheduler --profile wattpack", "", 0, "40.0%"}, // 108 W for 180 W
		"pod limit":        {files, "", 0, "default of 110 applies"},
		"unplaced":         {"--nodes nodes.yaml --trace hard.csv", "", 0, "no node for 1 pod, which its figures leave out: whale"},
		"deadlines":        {"--nodes nodes.yaml --trace hard.csv", "", 0, "50.00%"},
		"guess":            {piped, strings.Replace(twoServers, "50,82", "abc", 1), 0, "1 node without a power curve"},
		"bad annotation":   {piped, strings.Replace(twoServers, "50,82", "abc", 1), 0, `Node frugal: wattpack.io/power-curve: "abc"`},
		"no memory":        {piped, strings.Replace(twoServers, ", memory: 64Gi", "", 1), 1, "node frugal has no CPU or no memory"},
		"half the files":   {"--trace trace.csv", "", 2, "both --nodes and --trace"},
		"events of two":    {files + "--events e.csv --profile a --profile b", "", 2, "--events takes one --profile"},
		"profile twice":    {files + "--profile a --profile a", "", 2, "given twice"},
		"unknown profile":  {files + "--profile wattpack --profile x --report old.html", "", 1, `no profile "x"`},
		"overwrites input": {files + "--events trace.csv", "", 2, "named twice"},
		"unwritable first": {"--nodes absent --trace trace.csv --report absent/r.html", "", 1, "cannot write absent/r.html"},
		"bad settings":     {files + "--wattpack-config -", "telemetry: 3", 1, "standard input"},
	} {
		t.Run(name, func(t *testing.T) {
			output, status := offline(t, c.stdin, strings.Fields("simulate "+c.args)...)
			if status != c.status || !strings.Contains(output, c.want) {
				t.Errorf("got status %d, want %d and %q in:\n%s", status, c.status, c.want, output)
			}
		})
	}
	if left, _ := filepath.Glob("*"); len(left) != 4 || read(t, "old.html") != "old" {
		t.Errorf("failed runs changed the files: %v", left)
	}
}

func TestSimulateWritesItsFiles(t *testing.T) {
	simulationFiles(t)
	nodes := strings.ReplaceAll(twoServers, "Gi}", `Gi, pods: "9"}`)
	output, _ := offline(t, nodes, strings.Fields("simulate --nodes - --trace trace.csv -o json --events events.csv --report old.html")...)
	var results []map[string]any
	if err := json.Unmarshal([]byte(output), &results); err != nil || len(results) != 1 {
		t.Fatal(err, output)
	}
	// Two nodes idle at 50 W for an hour, and 8 cores add 1 W each.
	for key, want := range map[string]float64{"energyKWh": 0.108, "boundKWh": 0.108, "meanWaitSeconds": 0, "p99WaitSeconds": 0, "moves": 0, "wakes": 0} {
		if got, ok := results[0][key].(float64); !ok || math.Abs(got-want) > 1e-4 {
			t.Errorf("%s is %v, want %v", key, results[0][key], want)
		}
	}
	if got := read(t, "events.csv"); got != "time_s,event,node,pod\n0.000,bind,frugal,'=sum\n3600.000,finish,frugal,'=sum\n" {
		t.Errorf("events:\n%s", got)
	}
	if page := read(t, "old.html"); !strings.Contains(page, "0.1080 kWh") || !strings.Contains(page, "hungry") {
		t.Error("the report lacks the run")
	}
}

func TestSimulateComparesOnTheExample(t *testing.T) {
	output, _ := offline(t, "", "simulate", "-o", "json")
	var results []struct {
		Profile             string
		EnergyKWh, BoundKWh float64
	}
	if err := json.Unmarshal([]byte(output), &results); err != nil || len(results) != 2 {
		t.Fatal(err, output)
	}
	stock, ours := results[0], results[1]
	if stock.Profile != "default-scheduler" || ours.Profile != "wattpack" || ours.EnergyKWh >= stock.EnergyKWh || ours.EnergyKWh <= ours.BoundKWh {
		t.Errorf("got %+v", results)
	}
}

func TestAnExampleIsChosenByName(t *testing.T) {
	for args, want := range map[string]string{
		"simulate --example lab --profile wattpack --events -": ",bind,gt110f-2013-a,app-0-0\n",
		"simulate --example labs":                              `no example "labs"; choose lab or office`,
		"tune --example labs --out tuned.yaml":                 `no example "labs"; choose lab or office`,
		"simulate --example lab --nodes n.yaml --trace t.csv":  "either --example, or --nodes and --trace",
	} {
		if output, _ := offline(t, "", strings.Fields(args)...); !strings.Contains(output, want) {
			t.Errorf("%s: want %q in:\n%.500s", args, want, output)
		}
	}
}

func TestSleepingIsComparedWithEveryNodeOn(t *testing.T) {
	simulationFiles(t)
	nodes := strings.Replace(twoServers, "name: hungry,", `name: hungry, labels: {wattpack.io/may-sleep: "true"},`, 1)
	const day = "name,arrival_s,duration_s,cpu,memory,kind,node\ndb,0,86400,16,1Gi,fixed,frugal\n"
	if err := os.WriteFile("day.csv", []byte(day), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"simulate", "--power", "--nodes", "-", "--trace", "day.csv"}
	output, _ := offline(t, nodes, append(args, "-o", "json")...)
	var results []struct {
		Profile   string
		EnergyKWh float64
	}
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&results); err != nil || len(results) != 2 {
		t.Fatal(err, output)
	}
	// 66 W and 50 W for a day.
	if results[0].Profile != "wattpack" || results[1].Profile != "as-is" || math.Abs(results[1].EnergyKWh-2.784) > 1e-6 || results[0].EnergyKWh > 2 {
		t.Errorf("got %+v", results)
	}
	if output, _ = offline(t, nodes, args...); !strings.Contains(output, "Savings are against as-is") {
		t.Error(output)
	}
}

func TestSimulateHoldsByAGrid(t *testing.T) {
	simulationFiles(t)
	for name, content := range map[string]string{
		"trace.csv": "name,arrival_s,duration_s,cpu,memory,defer_s\na,0,3600,8,1Gi,14400\n",
		"grid.csv":  "time_s,intensity,forecast\n0,400,400\n7200,100,100\n",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for args, want := range map[string]string{
		"--grid grid.csv --events -":        "7200.000,bind,frugal,a",
		"--grid grid.csv --report -":        "Carbon intensity",
		"--grid grid.csv --events grid.csv": "named twice",
		"":                                  "without --grid none is held",
	} {
		output, _ := offline(t, "", strings.Fields("simulate --nodes nodes.yaml --trace trace.csv "+args)...)
		if !strings.Contains(output, want) {
			t.Errorf("%s: want %q in:\n%s", args, want, output)
		}
	}
}
