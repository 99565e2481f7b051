package simulate

import (
	"slices"
	"time"

	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

const (
	// plannedFrames is how many frames a run has if no pod waits. Charts draw one point each.
	plannedFrames = 240
	// slicesPerFrame sets how finely the bound follows demand. Averaging demand over a slice
	// can only lower the bound, so it stays true.
	slicesPerFrame = 50
	// maxFrames bounds memory where a queue makes a run far longer than its trace. The last
	// frame then takes all the rest.
	maxFrames = 10 * plannedFrames
)

// A meter integrates over time what the nodes draw and what the pods demand.
type meter struct {
	nodes  []*node
	supply supply
	slice  time.Duration
	frames []frame
	demand []demand
	// greatestUsage caps the load of a full node.
	greatestUsage float64
	// leastGPUUsage is that of the idlest pod with a GPU.
	leastGPUUsage float64
}

// A frame holds sums over a stretch of time, each in its unit times seconds.
type frame struct {
	joules, grams float64
	// awake and busy count nodes that are on, and that hold a pod.
	awake, busy float64
	// nodeLoad and nodeAwake are by node index.
	nodeLoad, nodeAwake []float32
}

// demand is what pods ask of the fleet: the cores used, the bytes requested, and the GPUs held
// and busy. In meter.demand each is multiplied by seconds.
type demand struct{ cores, bytes, gpus, busyGPUs float64 }

// per turns sums over some seconds into means.
func (d demand) per(seconds float64) demand {
	return demand{d.cores / seconds, d.bytes / seconds, d.gpus / seconds, d.busyGPUs / seconds}
}

// newMeter sizes the slices to the trace. Pods that fit no node are left out of that.
func newMeter(nodes []*node, pods []trace.Pod, supply supply) *meter {
	m := &meter{nodes: nodes, supply: supply, leastGPUUsage: 1}
	var horizon time.Duration
	for _, p := range pods {
		needs := needsOf(&p)
		if p.Node == "" && !slices.ContainsFunc(nodes, func(n *node) bool { return n.canEverFit(needs) }) {
			continue
		}
		horizon = max(horizon, p.Arrival+p.Startup+p.Duration)
		m.greatestUsage = max(m.greatestUsage, min(p.Usage, 1))
		if p.GPUs > 0 {
			m.leastGPUUsage = min(m.leastGPUUsage, p.Usage)
		}
	}
	m.slice = max(horizon/(plannedFrames*slicesPerFrame)+1, time.Millisecond)
	return m
}

// charge accounts for a node up to now. It must precede any change to the node.
func (m *meter) charge(n *node, now time.Duration) {
	watts := float64(n.watts())
	load := n.load()
	spread(n.metered, now, m.slice*slicesPerFrame, maxFrames, func(i int, from, to time.Duration) {
		seconds := (to - from).Seconds()
		for len(m.frames) <= i {
			m.frames = append(m.frames, frame{nodeLoad: make([]float32, len(m.nodes)), nodeAwake: make([]float32, len(m.nodes))})
		}
		f := &m.frames[i]
		f.joules += watts * seconds
		f.grams += watts * seconds / joulesPerKWh * m.intensity(n, from, to)
		f.nodeLoad[n.index] += float32(load * seconds)
		if n.hardware.phase != off {
			f.nodeAwake[n.index] += float32(seconds)
			f.awake += seconds
		}
		if n.use.pods > 0 {
			f.busy += seconds
		}
	})
	if n.use.pods > 0 {
		spread(n.metered, now, m.slice, maxFrames*slicesPerFrame, func(i int, from, to time.Duration) {
			seconds := (to - from).Seconds()
			m.demand = append(m.demand, make([]demand, max(i+1-len(m.demand), 0))...)
			m.demand[i].cores += float64(n.use.boundCPU) / 1000 * seconds
			m.demand[i].bytes += float64(n.use.requested.memory) * seconds
			m.demand[i].gpus += float64(n.use.gpus) * seconds
			m.demand[i].busyGPUs += n.use.busyGPUs() * seconds
		})
	}
	n.metered = now
}

// intensity returns the gCO2e/kWh of a node's supply over a period.
func (m *meter) intensity(n *node, from, to time.Duration) float64 {
	if len(m.supply) == 0 {
		return n.settings.GridIntensity.Value
	}
	return m.supply.mean(from, to)
}

// spread calls add for each of the count bins of a width that a period overlaps. The last
// bin has no end.
func spread(from, to, width time.Duration, count int, add func(bin int, from, to time.Duration)) {
	for from < to {
		bin := int(from / width)
		end := to
		if bin < count-1 {
			end = min(to, time.Duration(bin+1)*width)
		}
		add(min(bin, count-1), from, end)
		from = end
	}
}

// length returns how many seconds of a run that ends at end fall in a bin.
func length(bin, count int, width, end time.Duration) float64 {
	left := end - time.Duration(bin)*width
	if bin < count-1 {
		left = min(left, width)
	}
	return max(left, 0).Seconds()
}
