package telemetry

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

// gpusQuery is the Query of a Fault in reading GPUs.
const gpusQuery = "gpus"

// activeRise is how far from idle to busy watts a card must be to count as at work, where only
// its watts are known. An idle card's draw wanders with its clocks and its temperature.
const activeRise = 0.15

// surelyIdleWatts is a draw under which a card of any model is taken to do no work.
const surelyIdleWatts = 20

// A GPUSample is what a node's GPUs do together. Cards is 0 where none is measured.
type GPUSample struct {
	Cards int
	Watts apis.Maybe
	// Busy is their utilisation in cards: two at half count 1.
	Busy apis.Maybe
	// Active counts the cards and MIG slices that worked at any time in the window. Where only
	// watts are measured it is at most 1, and unknown above surelyIdleWatts without the node's GPU watts.
	Active apis.Maybe
	// Covered is the fewest cards and MIG slices that could hold the requests of the workload pods
	// that run there, or lately did.
	Covered float64
	// Missing says that the node's GPUs should have a reading, and have none.
	Missing bool
	Source  Source

	// hottest is the watts of the card that draws most.
	hottest float64
	// sharesPerGPU is how many requests one card or MIG slice can hold.
	sharesPerGPU float64
}

// gpuFigures are what gpuQuery gave for one node at one time, by variant and then by figure.
type gpuFigures map[int]map[string]float64

// add keeps the higher of two values of one figure, which come from two scrapes of one exporter.
func (f gpuFigures) add(series model.Metric, value model.SampleValue) {
	i, ok := position(series, variantLabel, len(gpuSources))
	if !ok {
		return
	}
	if f[i] == nil {
		f[i] = map[string]float64{}
	}
	name := string(series[gpuFigureLabel])
	f[i][name] = max(f[i][name], float64(value))
}

// sample returns what the best source gave that can be believed. DCGM marks a value that it
// could not read with a huge number.
func (f gpuFigures) sample() GPUSample {
	for _, i := range slices.Sorted(maps.Keys(f)) {
		figures := f[i]
		s := GPUSample{Cards: int(figures[figureCards]), Source: gpuSources[i]}
		if figures[figureWatts] > 0 && figures[figureHottest] <= energy.MostGPUWatts {
			s.Watts = apis.Known(figures[figureWatts])
			s.hottest = figures[figureHottest]
		}
		const slack = 1.01
		if busy, ok := figures[figureBusy]; ok && busy <= slack*figures[figureCards] {
			s.Busy = apis.Known(busy)
			// A card without a utilisation, as under MIG without profiling, may work while the others rest.
			if figures[figureActive] > 0 || figures[figureRated] >= figures[figureCards] {
				s.Active = apis.Known(figures[figureActive])
			}
		}
		hasReading := s.Watts.Known || s.Busy.Known
		if s.Cards > 0 && hasReading {
			return s
		}
	}
	return GPUSample{}
}

// activeByWatts tells from its draw whether any card works, given what one draws idle and busy.
func (s *GPUSample) activeByWatts(card apis.GPUWatts) apis.Maybe {
	switch {
	case !s.Watts.Known:
		return apis.Maybe{}
	case !card.Known() && s.hottest > surelyIdleWatts:
		return apis.Maybe{}
	case card.Known() && s.hottest > card.Idle+activeRise*(card.Busy-card.Idle):
		return apis.Known(1)
	}
	return apis.Known(0)
}

// gpuNode returns the node that a series of gpuQuery is about, or nil.
func (x *index) gpuNode(series model.Metric) *v1.Node {
	if node := x.nodeBy(hostLabels, series); node != nil {
		return node
	}
	return x.node(series)
}

// queryGPUs reads the GPUs of every node, in one request.
func (r *Reader) queryGPUs(ctx context.Context, nodes *index) (map[string]gpuFigures, error) {
	vector, err := r.instant(ctx, gpuQuery(&r.config))
	byNode := map[string]gpuFigures{}
	for _, series := range vector {
		node := nodes.gpuNode(series.Metric)
		if node == nil {
			continue
		}
		if byNode[node.Name] == nil {
			byNode[node.Name] = gpuFigures{}
		}
		byNode[node.Name].add(series.Metric, series.Value)
	}
	return byNode, err
}

// fillGPUs sets each sample's GPUs. failed says that the query for them failed.
//
// A node that never had an exporter lacks nothing, and sleeps by its CPU alone. One that had must
// not look idle because its exporter died. The learned count remembers that across restarts.
func (r *Reader) fillGPUs(samples map[string]*Sample, nodes *index, figures map[string]gpuFigures, failed bool, now time.Time) {
	for _, node := range nodes.nodes {
		settings := apis.ReadGPUs(node)
		s := figures[node.Name].sample()
		if !s.Active.Known {
			s.Active = s.activeByWatts(settings.InForce())
		}
		if s.Cards > 0 {
			s.sharesPerGPU = apis.SharesPerGPU(node, s.Cards)
			r.gpuNodes[node.Name] = now
		}
		lastMeasured, measured := r.gpuNodes[node.Name]
		if measured && !failed && apis.GPUsAreGone(node, lastMeasured, now) {
			delete(r.gpuNodes, node.Name)
			measured = false
		}
		mayHaveExporter := failed && apis.AdvertisedGPUs(node) > 0
		expected := measured || settings.LearnedCards > 0 || mayHaveExporter
		s.Missing = s.Cards == 0 && expected
		samples[node.Name].GPUs = s
	}
	maps.DeleteFunc(r.gpuNodes, func(name string, _ time.Time) bool { return samples[name] == nil })
}

// gpusRequestedBy counts the GPUs, of whatever kind, that a workload pod requests.
func gpusRequestedBy(pod *v1.Pod) (units float64) {
	if !apis.Occupies(pod) {
		return 0
	}
	for name, count := range PodResource(pod).Resource.GetScalarResources() {
		if apis.IsGPUResource(name) {
			units += float64(count)
		}
	}
	return units
}
