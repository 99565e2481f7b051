package telemetry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// A History is one node's watts beside its CPU load at the same times.
type History struct {
	Source      Source
	Load, Watts []float64
	// Rejected tells why a better source than Source, or the only one, was not believed.
	Rejected string
	// GPUWatts is what its GPUs drew at the times of Watts. It is nil if they were never measured.
	GPUWatts []apis.Maybe
	// GPUs are all the readings of its GPUs, and GPUCards the most cards that were seen at once.
	GPUs     []energy.GPUReading
	GPUCards int
	// GPUsLastSeen is the time of their latest reading, or zero.
	GPUsLastSeen time.Time
}

const (
	// historyPoints is the most times that are read for a node.
	historyPoints = 1000
	// threadPointsPerQuery keeps a query far under Prometheus's 50 million samples, at 13
	// series a thread. Counting minThreads for a small node keeps its answer under maxAnswer.
	threadPointsPerQuery = 1_000_000
	minThreads           = 8
	historyTimeout       = time.Minute
)

// ErrNoPrometheus is returned where Prometheus is needed and none is configured.
var ErrNoPrometheus = errors.New("telemetry.prometheus.url is not set")

// History returns, by node name, what Prometheus holds from a period. A node's watts all
// come from its best source that is believed. Unlike Read it is safe for concurrent use.
func (r *Reader) History(ctx context.Context, nodes []*v1.Node, from, to time.Time) (map[string]History, error) {
	if r.prometheus == nil {
		return nil, ErrNoPrometheus
	}
	// Points closer than the window would share their samples.
	period := promv1.Range{Start: from, End: to, Step: max(to.Sub(from)/historyPoints, r.config.Window.Duration)}
	index := newIndex(nodes)
	loads, err := r.tracks(ctx, CPU, index, period)
	if err != nil {
		return nil, err
	}
	// A young Prometheus holds a small part of the period, which is then read in finer steps.
	first := earliest(loads, to)
	isYoung := to.Sub(first) < to.Sub(from)/2
	if isYoung && period.Step > r.config.Window.Duration && len(loads) > 0 {
		period.Start = first.Add(-period.Step)
		period.Step = max(to.Sub(period.Start)/historyPoints, r.config.Window.Duration)
		loads, err = r.tracks(ctx, CPU, index, period)
		if err != nil {
			return nil, err
		}
	}
	watts, err := r.allTracks(ctx, Watts, index, period)
	if err != nil {
		return nil, err
	}
	if err := r.dropEdgesOfSleep(ctx, watts, index, period); err != nil {
		return nil, err
	}
	gpus, err := r.gpuTracks(ctx, index, period)
	if err != nil {
		return nil, err
	}
	histories := map[string]History{}
	variants := variantsOf(Watts, &r.config)
	for name, tracks := range watts {
		histories[name] = historyOf(index.byKey[name], loads[name].values, tracks, variants, gpus[name])
	}
	for name, track := range gpus {
		history := histories[name]
		history.GPUs = track.readings()
		history.GPUCards = track.cards()
		history.GPUsLastSeen = slices.Max(slices.Collect(maps.Keys(track))).Time()
		histories[name] = history
	}
	return histories, nil
}

// dropEdgesOfSleep keeps the watts of a plug or management controller only where the node also
// had a load one window earlier and one window later. In a window that holds a shutdown or a
// boot, load is a mean of the time awake, but such watts are a mean that includes standby.
func (r *Reader) dropEdgesOfSleep(ctx context.Context, watts map[string][]track, nodes *index, period promv1.Range) error {
	outside := map[string][]track{}
	for name, tracks := range watts {
		for _, t := range tracks {
			if t.source.outlivesNode() {
				outside[name] = append(outside[name], t)
			}
		}
	}
	if len(outside) == 0 {
		return nil
	}
	for _, shift := range []time.Duration{-r.config.Window.Duration, r.config.Window.Duration} {
		shifted := promv1.Range{Start: period.Start.Add(shift), End: period.End.Add(shift), Step: period.Step}
		loads, err := r.tracks(ctx, CPU, nodes, shifted)
		if err != nil {
			return err
		}
		for name, tracks := range outside {
			for _, t := range tracks {
				maps.DeleteFunc(t.values, func(at model.Time, _ float64) bool {
					_, awake := loads[name].values[at.Add(shift)]
					return !awake
				})
			}
		}
	}
	return nil
}

// earliest returns the time of the oldest value, or first if none is older.
func earliest(tracks map[string]track, first time.Time) time.Time {
	for _, t := range tracks {
		for at := range t.values {
			if at.Time().Before(first) {
				first = at.Time()
			}
		}
	}
	return first
}

// A track is one node's believable values of a signal, from one variant.
type track struct {
	variant int
	source  Source
	values  map[model.Time]float64
}

// tracks returns each node's best track of a signal.
func (r *Reader) tracks(ctx context.Context, signal Signal, nodes *index, period promv1.Range) (map[string]track, error) {
	all, err := r.allTracks(ctx, signal, nodes, period)
	best := map[string]track{}
	for name, tracks := range all {
		best[name] = tracks[0]
	}
	return best, err
}

// allTracks returns each node's tracks of a signal, best first.
func (r *Reader) allTracks(ctx context.Context, signal Signal, nodes *index, period promv1.Range) (map[string][]track, error) {
	variants := variantsOf(signal, &r.config)
	tracks := map[string][]track{}
	for _, part := range partsOf(period, nodes) {
		matrix, err := r.queryRange(ctx, combine(variants, false), part)
		if err != nil {
			return nil, fmt.Errorf("reading the history of %s: %w", signal, err)
		}
		for _, series := range matrix {
			i, ok := position(series.Metric, variantLabel, len(variants))
			if node := nodes.node(series.Metric); ok && node != nil {
				believable := slices.DeleteFunc(series.Values, func(v model.SamplePair) bool { return !signal.believes(float64(v.Value)) })
				if len(believable) > 0 {
					tracks[node.Name] = withValues(tracks[node.Name], believable, i, variants[i].source)
				}
			}
		}
	}
	return tracks, nil
}

// partsOf splits a period into those that one query can answer.
func partsOf(period promv1.Range, nodes *index) (parts []promv1.Range) {
	threads := int64(1)
	for _, node := range nodes.nodes {
		threads += max(node.Status.Allocatable.Cpu().Value(), minThreads)
	}
	span := period.Step * time.Duration(min(max(threadPointsPerQuery/threads, 1), historyPoints+1))
	for start := period.Start; !start.After(period.End); start = start.Add(span) {
		parts = append(parts, promv1.Range{Start: start, End: start.Add(min(span-period.Step, period.End.Sub(start))), Step: period.Step})
	}
	return parts
}

// withValues adds values to a variant's track. Of two at one time it keeps the higher, as a poll does.
func withValues(tracks []track, values []model.SamplePair, variant int, source Source) []track {
	i, found := slices.BinarySearchFunc(tracks, variant, func(t track, variant int) int { return t.variant - variant })
	if !found {
		tracks = slices.Insert(tracks, i, track{variant, source, map[model.Time]float64{}})
	}
	for _, v := range values {
		tracks[i].values[v.Timestamp] = max(tracks[i].values[v.Timestamp], float64(v.Value))
	}
	return tracks
}

func (r *Reader) queryRange(ctx context.Context, query string, period promv1.Range) (model.Matrix, error) {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	answer, _, err := r.prometheus.QueryRange(ctx, query, period)
	if err != nil {
		return nil, explain(err)
	}
	matrix, ok := answer.(model.Matrix)
	if !ok {
		return nil, fmt.Errorf("the answer is a %T, not a range of series", answer)
	}
	return matrix, nil
}
