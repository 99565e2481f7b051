package energyawareeatsvm

import (
	"context"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/pkg/fleet"
	"github.com/wattpack/wattpack/pkg/plugins/internal/plugin"
)

// totalScorer scores 100 · (1 − clockSpeed·u / the fastest candidate's clockSpeed).
type totalScorer struct {
	plugin.Base
	load fleet.Basis
}

var _ fwk.ScorePlugin = (*totalScorer)(nil)

// Batching keeps raw scores and normalises them again among other candidates, so a raw
// score carries both terms: the clock in kHz above loadBits, and the load below.
const (
	loadBits = 32
	fullLoad = 1<<loadBits - 1
)

// Score packs the node's clock speed and its load after the pod into one raw score.
func (s *totalScorer) Score(_ context.Context, state fwk.CycleState, pod *v1.Pod, info fwk.NodeInfo) (int64, *fwk.Status) {
	cycle := s.Fleet.Cycle(state, pod)
	node := cycle.Node(info)
	kHz := int64(node.Machine.ClockGHz * 1e6)
	load := int64(cycle.LoadAfter(node, s.load).CPU * fullLoad)
	return kHz<<loadBits | load, nil
}

func (s *totalScorer) ScoreExtensions() fwk.ScoreExtensions { return s }

// NormalizeScore unpacks the raw scores, and applies the formula.
func (*totalScorer) NormalizeScore(_ context.Context, _ fwk.CycleState, _ *v1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	var fastest int64
	for _, s := range scores {
		fastest = max(fastest, s.Score>>loadBits)
	}
	for i, s := range scores {
		clock := float64(s.Score >> loadBits)
		load := float64(s.Score&fullLoad) / fullLoad
		scores[i].Score = plugin.Score(1 - clock*load/float64(fastest))
	}
	return nil
}
