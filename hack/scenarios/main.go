// Command scenarios builds the benchmarks' scenarios mixed and uniform from a public trace:
//
//	go run ./hack/scenarios --pods openb_pod_list_default.csv --output DIR
//
// That file is in cluster-trace-gpu-v2023/csv of github.com/alibaba/clusterdata, which Alibaba
// publishes for research or study. The command writes DIR/bench/mixed and DIR/bench/uniform,
// each with a nodes.json and a trace.csv.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/wattpack/wattpack/internal/specpower"
	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// A scenario is a fleet that the trace's pods run on.
type scenario struct {
	name  string
	fleet []specpower.Server
	// usage is the share of its requests that each pod uses.
	usage float64
}

var scenarios = []scenario{
	{name: "mixed", fleet: mixedFleet, usage: 1},
	{name: "uniform", fleet: uniformFleet, usage: 0.6},
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("scenarios: ")
	pods := pflag.String("pods", "", "read Alibaba's "+publicFile+" from this `FILE`")
	output := pflag.String("output", "", "write bench/mixed and bench/uniform into this `FOLDER`")
	pflag.Parse()
	if *pods == "" || *output == "" || pflag.NArg() > 0 {
		log.Fatal("give --pods PATH/" + publicFile + " and --output FOLDER, and nothing else")
	}
	if err := run(os.Stdout, *pods, *output); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, podsFile, output string) error {
	pods, err := readPods(podsFile)
	if err != nil {
		return err
	}
	for _, s := range scenarios {
		folder := filepath.Join(output, "bench", s.name)
		if err := s.write(folder, pods); err != nil {
			return err
		}
		fmt.Fprintf(out, "Wrote %s: %d pods on %d nodes.\n", folder, len(pods), len(s.fleet))
	}
	if len(pods) != publishedPods {
		fmt.Fprintf(out, "The whole of %s gives %d pods, so these will not give the published figures.\n", publicFile, publishedPods)
	}
	return nil
}

func (s scenario) write(folder string, pods []trace.Pod) error {
	nodes, err := nodeList(s.fleet)
	if err != nil {
		return err
	}
	pods = slices.Clone(pods)
	for i := range pods {
		pods[i].Usage = s.usage
	}
	var rows bytes.Buffer
	if err := trace.Write(&rows, pods); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(folder, "nodes.json"), nodes, 0o644),
		os.WriteFile(filepath.Join(folder, "trace.csv"), rows.Bytes(), 0o644),
	)
}
