package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wattpack/wattpack/pkg/simulate/trace"
	"github.com/wattpack/wattpack/pkg/table"
)

const (
	publicFile = "openb_pod_list_default.csv"
	// publishedPods is how many of that file's pods are kept.
	publishedPods = 8107

	// startSecond begins the file's last 35 days, in which nearly all of its pods arrive.
	startSecond = 9_900_000
	// Larger pods are dropped, as few of the servers could hold them.
	maxMilliCPU = 64_000
	maxMiB      = 256 << 10
	// maxCell is far above any time or request in the file, and below a Unix time.
	maxCell = 100_000_000
)

// readPods turns the public file into a trace. It ignores GPUs, and where and whether a pod really ran:
// each lasts from its creation to its deletion.
func readPods(path string) ([]trace.Pod, error) {
	file, err := table.Open(path, "cpu_milli", "memory_mib", "qos", "creation_time", "deletion_time")
	if err != nil {
		return nil, fmt.Errorf("%w\n--pods takes %s, from Alibaba's cluster-trace-gpu-v2023", err, publicFile)
	}
	var pods []trace.Pod
	err = file.Each(func(row *table.Row) {
		if pod, keep := readPod(row); keep {
			pods = append(pods, pod)
		}
	})
	if err != nil {
		return nil, err
	}
	if len(pods) == 0 {
		return nil, fmt.Errorf("%s has no pod that runs after second %d and fits the servers; is it the whole of %s?", path, startSecond, publicFile)
	}
	slices.SortStableFunc(pods, func(a, b trace.Pod) int { return cmp.Compare(a.Arrival, b.Arrival) })
	for i := range pods {
		pods[i].Name = fmt.Sprintf("p%d", i)
	}
	return pods, nil
}

func readPod(row *table.Row) (pod trace.Pod, keep bool) {
	milliCPU := wholeNumber(row, "cpu_milli")
	mib := wholeNumber(row, "memory_mib")
	created := wholeNumber(row, "creation_time")
	deleted := wholeNumber(row, "deletion_time")
	if deleted < created {
		row.Failf("deletion_time", "%d is before the creation_time, %d", deleted, created)
	}
	// A pod that is already running arrives at the start, with the time that it has left.
	arrives := max(created, startSecond)
	pod = trace.Pod{
		Arrival:  time.Duration(arrives-startSecond) * time.Second,
		Duration: time.Duration(deleted-arrives) * time.Second,
		MilliCPU: milliCPU,
		Memory:   max(mib, 1) << 20, // one pod requests none
		Service:  isLatencySensitive(row),
	}
	return pod, pod.Duration > 0 && milliCPU <= maxMilliCPU && mib <= maxMiB
}

func isLatencySensitive(row *table.Row) bool {
	qos := row.Text("qos")
	switch strings.ToLower(qos) {
	case "ls":
		return true
	case "be", "burstable", "guaranteed":
	default:
		row.Failf("qos", "%.40q is none of LS, BE, Burstable and Guaranteed", qos)
	}
	return false
}

func wholeNumber(row *table.Row, column string) int64 {
	number := row.Number(column, 0, maxCell)
	if number != math.Trunc(number) {
		row.Failf(column, "%s is not a whole number", row.Text(column))
	}
	return int64(number)
}
