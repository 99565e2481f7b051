package record

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/wattpack/wattpack/internal/nodejob"
)

// loadGenLines are the results of LoadGen's Server, Offline and SingleStream scenarios.
var loadGenLines = []*regexp.Regexp{
	regexp.MustCompile(`Completed samples per second *: *(\S+)`),
	regexp.MustCompile(`Samples per second *: *(\S+)`),
	regexp.MustCompile(`QPS w/o loadgen overhead *: *(\S+)`),
	regexp.MustCompile(`QPS w/ loadgen overhead *: *(\S+)`),
}

// QPS returns the last rate in a log: the pattern's first group or, if that is nil, the
// result in MLPerf LoadGen's summary.
func QPS(log string, pattern *regexp.Regexp) (float64, error) {
	patterns := loadGenLines
	if pattern != nil {
		patterns = []*regexp.Regexp{pattern}
	}
	for _, p := range patterns {
		if found := p.FindAllStringSubmatch(log, -1); found != nil {
			text := found[len(found)-1][1]
			rate, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			inRange := rate >= 0 && rate <= 1e12
			if err != nil || !inRange {
				return 0, fmt.Errorf("the log gives %.40q as its QPS, which is no rate; give a --pattern whose first group is a plain number", text)
			}
			return rate, nil
		}
	}
	if pattern != nil {
		return 0, fmt.Errorf("--pattern matches nothing in the log, which ends %.200q", nodejob.LastLine(log))
	}
	return 0, errors.New("the log has no MLPerf LoadGen summary; print mlperf_log_summary.txt, or give --pattern")
}

// Logs returns the end of the log of a pod's container.
type Logs func(ctx context.Context, pod *v1.Pod, container string) (string, error)

// LogsFrom reads logs through the API server.
func LogsFrom(client kubernetes.Interface) Logs {
	return func(ctx context.Context, pod *v1.Pod, container string) (string, error) {
		options := &v1.PodLogOptions{Container: container, TailLines: ptr.To[int64](2000), LimitBytes: ptr.To[int64](16 << 20)}
		log, err := client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Do(ctx).Raw()
		if err != nil {
			return "", fmt.Errorf("cannot read the log of pod %s: %w", pod.Name, err)
		}
		return string(log), nil
	}
}
