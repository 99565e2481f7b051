package telemetry

import (
	"maps"
	"slices"

	"github.com/prometheus/common/model"
	v1 "k8s.io/api/core/v1"
)

// historyOf pairs a node's load with the watts of its best source that was believed most of the
// time. It judges without the node's curves, which the history is there to correct.
func historyOf(node *v1.Node, loads map[model.Time]float64, tracks []track, variants []variant, gpus gpuTrack) History {
	limits := boundsOf(node, gpus.cards())
	limits.curves = nil
	times := slices.Sorted(maps.Keys(loads))
	stuck := make([]map[model.Time]bool, len(tracks))
	for i, t := range tracks {
		stuck[i] = t.stuckAt(times, loads)
	}
	histories := make([]History, len(tracks))
	rejections := make([]int, len(tracks))
	for _, at := range times {
		var sensors []sensor
		var trackOf []int
		for i, t := range tracks {
			if watts, ok := t.values[at]; ok {
				s := newSensor(variants, t.variant, watts)
				if stuck[i][at] {
					s.cause = stuckCause
				}
				sensors = append(sensors, s)
				trackOf = append(trackOf, i)
			}
		}
		limits.judge(sensors)
		for k, s := range sensors {
			h := &histories[trackOf[k]]
			if s.cause != "" {
				h.Rejected = s.verdict()
				rejections[trackOf[k]]++
				continue
			}
			h.Load = append(h.Load, loads[at])
			h.Watts = append(h.Watts, s.watts)
			if gpus != nil {
				h.GPUWatts = append(h.GPUWatts, gpus[at].Watts)
			}
		}
	}
	// The rest of a source that is often wrong is no sample of the truth, so only a few points may go.
	const believedPerRejected = 4
	var rejected string
	for i, h := range histories {
		if len(h.Watts) >= believedPerRejected*rejections[i] {
			return History{Source: tracks[i].source, Load: h.Load, Watts: h.Watts, GPUWatts: h.GPUWatts, Rejected: rejected}
		}
		if rejected == "" {
			rejected = h.Rejected
		}
	}
	return History{Rejected: rejected}
}

// stuckAt returns the times at which a track was stuck, each plateau from its start.
func (t track) stuckAt(times []model.Time, loads map[model.Time]float64) map[model.Time]bool {
	stuck := map[model.Time]bool{}
	var p plateau
	var unmarked []model.Time
	for _, at := range times {
		watts, ok := t.values[at]
		if !ok {
			continue
		}
		p = p.after(watts, loads[at], at.Time())
		if p.since.Equal(at.Time()) {
			unmarked = nil
		}
		unmarked = append(unmarked, at)
		if p.isStuck(at.Time()) {
			for _, earlier := range unmarked {
				stuck[earlier] = true
			}
			unmarked = nil
		}
	}
	return stuck
}
