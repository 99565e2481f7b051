// Package trace reads and writes the workloads that the simulator replays.
package trace

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/wattpack/wattpack/internal/quantity"
	"github.com/wattpack/wattpack/pkg/table"
)

// A Pod is one row of a trace. Times are whole milliseconds from the trace's start.
type Pod struct {
	Name                       string
	Arrival, Duration, Startup time.Duration
	// Deadline is the time by which it must finish, or 0 for none.
	Deadline         time.Duration
	MilliCPU, Memory int64
	// GPUs are whole, and of any vendor.
	GPUs int64
	// Service says that it is one of several replicas, and may be moved.
	Service bool
	// Single says that it is the only replica of its workload, and may be moved without a gap.
	Single bool
	// Fixed says that it is long-running, and is never moved. A pod of none of these kinds is a job.
	Fixed bool
	// Node names the node that it is found running on, or is empty.
	Node string
	// Expected is the runtime that it declares, or 0 for none.
	Expected time.Duration
	// Defer is how long it may be held. Only time beyond that counts as its wait.
	Defer time.Duration
	// Usage is the share of its requests that it really uses.
	Usage float64
}

const (
	// maxSeconds, about three years, also catches Unix times and milliseconds.
	maxSeconds = 1e8
	maxGPUs    = 1_000_000
	maxUsage   = 1000
	// minMemory is less than any container starts in. A figure under it lacks its unit.
	minMemory = 4 << 20
)

// Read returns a trace's pods in order of arrival.
func Read(path string) ([]Pod, error) {
	pods, _, err := ReadWithNotes(path)
	return pods, err
}

// ReadWithNotes is Read, and tells the user of ignored columns that seem misnamed.
func ReadWithNotes(path string) (pods []Pod, notes []string, err error) {
	t, err := table.Open(path, "name", "arrival_s", "duration_s", "cpu", "memory")
	if err != nil {
		return nil, nil, err
	}
	lines := map[string]int{}
	err = t.Each(func(row *table.Row) {
		pod := readPod(row)
		if first, taken := lines[pod.Name]; taken {
			row.Failf("name", "%.63q is also the name on line %d", pod.Name, first)
		}
		lines[pod.Name] = row.Line
		pods = append(pods, pod)
	})
	if err == nil && len(pods) == 0 {
		err = fmt.Errorf("%s has no pods", path)
	}
	// Among equals, names order as numbered names count, so that rows may come in any order.
	slices.SortFunc(pods, func(a, b Pod) int {
		return cmp.Or(cmp.Compare(a.Arrival, b.Arrival), cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return pods, t.Misnamed("kind", "usage", "startup_s", "deadline_s", "expected_s", "defer_s", "node", "gpus"), err
}

func readPod(row *table.Row) Pod {
	// Kubernetes allows no capitals in a pod's name.
	if name := row.Optional("name"); name == "Total" || name == "TOTAL" || name == "Grand Total" {
		row.Failf("name", "%q seems to sum up the other rows; remove the row, or rename the pod", name)
	}
	pod := Pod{
		Name:     row.Text("name"),
		Arrival:  seconds(row.Number("arrival_s", 0, maxSeconds)),
		Duration: seconds(row.Number("duration_s", 0, maxSeconds)),
		Startup:  seconds(row.OptionalNumber("startup_s", 0, maxSeconds).Value),
		Deadline: seconds(row.OptionalNumber("deadline_s", 0.001, maxSeconds).Value),
		Expected: seconds(row.OptionalNumber("expected_s", 0.001, maxSeconds).Value),
		Defer:    seconds(row.OptionalNumber("defer_s", 0, maxSeconds).Value),
		Node:     row.Optional("node"),
		MilliCPU: request(row, "cpu", "500m or 2", 1e6).MilliValue(),
		Memory:   request(row, "memory", "512Mi or 2Gi", 1<<50).Value(),
		GPUs:     gpus(row),
		Usage:    row.OptionalNumber("usage", 0, maxUsage).Or(1),
	}
	if pod.Memory > 0 && pod.Memory < minMemory && !strings.ContainsAny(row.Optional("memory"), "kKM") {
		row.Failf("memory", "%s means bytes, which is less than any pod needs; add the unit, as in 512Mi", row.Optional("memory"))
	}
	switch kind := strings.ToLower(row.Optional("kind")); kind {
	case "", "job":
	case "service":
		pod.Service = true
	case "single":
		pod.Single = true
	case "fixed":
		pod.Fixed = true
	default:
		row.Failf("kind", "%.40q is neither job nor service, nor single, nor fixed", kind)
	}
	return pod
}

func (p *Pod) kind() string {
	switch {
	case p.Service:
		return "service"
	case p.Single:
		return "single"
	case p.Fixed:
		return "fixed"
	}
	return "job"
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s*1000)) * time.Millisecond }

func gpus(row *table.Row) int64 {
	count := row.OptionalNumber("gpus", 0, maxGPUs).Value
	if count != math.Trunc(count) {
		row.Failf("gpus", "%g is not a whole number; Kubernetes gives a pod whole GPUs, or whole shares of one", count)
	}
	return int64(count)
}

// request reads a column that holds a Kubernetes quantity. example is for the error.
func request(row *table.Row, column, example string, limit float64) *resource.Quantity {
	text := row.Text(column)
	if q, err := quantity.Parse(text, limit); err == nil && q.Sign() >= 0 {
		return &q
	}
	row.Failf(column, "%.40q is not a Kubernetes quantity from 0 to %g, such as %s", text, limit, example)
	return &resource.Quantity{}
}

// Write writes a trace that Read reads back the same. The columns node, expected_s, defer_s and gpus are
// written only if some pod needs them, except that node and expected_s come as a pair, and with defer_s.
func Write(w io.Writer, pods []Pod) error {
	header := []string{"name", "arrival_s", "duration_s", "cpu", "memory", "kind", "usage", "startup_s", "deadline_s"}
	defers := slices.ContainsFunc(pods, func(p Pod) bool { return p.Defer > 0 })
	if defers || slices.ContainsFunc(pods, func(p Pod) bool { return p.Node != "" || p.Expected > 0 }) {
		header = append(header, "node", "expected_s")
	}
	if defers {
		header = append(header, "defer_s")
	}
	common := len(header)
	hasGPUs := slices.ContainsFunc(pods, func(p Pod) bool { return p.GPUs > 0 })
	if hasGPUs {
		header = append(header, "gpus")
	}
	rows := [][]string{header}
	for _, p := range pods {
		cells := p.cells()[:common]
		if hasGPUs {
			cells = append(cells, strconv.FormatInt(p.GPUs, 10))
		}
		rows = append(rows, cells)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// cells returns the pod's row, with every column but gpus.
func (p *Pod) cells() []string {
	number := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	inSeconds := func(d time.Duration) string { return number(float64(d.Milliseconds()) / 1000) }
	unlessZero := func(d time.Duration) string {
		if d <= 0 {
			return ""
		}
		return inSeconds(d)
	}
	memory := resource.NewQuantity(p.Memory, resource.BinarySI).String()
	if p.Memory > 0 && p.Memory < minMemory {
		memory = number(float64(p.Memory)/1000) + "k"
	}
	return []string{
		table.Text(p.Name), inSeconds(p.Arrival), inSeconds(p.Duration), fmt.Sprintf("%dm", p.MilliCPU), memory,
		p.kind(), number(p.Usage), inSeconds(p.Startup), unlessZero(p.Deadline), table.Text(p.Node), unlessZero(p.Expected), unlessZero(p.Defer),
	}
}
