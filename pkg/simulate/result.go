package simulate

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy"
)

const joulesPerKWh = 3.6e6

// A Result is what one profile made of a scenario. All of it is simulated.
type Result struct {
	Profile   string  `json:"profile"`
	EnergyKWh float64 `json:"energyKWh"`
	// BoundKWh is the least that any scheduler could use, sleeping every node that opted in.
	BoundKWh float64 `json:"boundKWh"`
	// CO2eKg is nil unless there is a grid, or every node has a carbon intensity.
	CO2eKg          *float64 `json:"co2eKg,omitempty"`
	MeanWaitSeconds float64  `json:"meanWaitSeconds"`
	P99WaitSeconds  float64  `json:"p99WaitSeconds"`
	Moves           int      `json:"moves"`
	Wakes           int      `json:"wakes"`
	// DeadlinesMet is a share, and nil if no pod has a deadline.
	DeadlinesMet *float64 `json:"deadlinesMet,omitempty"`
	// MeanAwakeNodes are switched on, and MeanBusyNodes hold a pod.
	MeanAwakeNodes float64 `json:"meanAwakeNodes"`
	MeanBusyNodes  float64 `json:"meanBusyNodes"`
	// Seconds is the time until the last pod finished.
	Seconds float64 `json:"seconds"`
	// Unplaced names the pods that fit no node.
	Unplaced []string `json:"unplaced,omitempty"`
	// GuessedNodes counts the nodes without a power curve, whose watts are a guess.
	GuessedNodes int `json:"guessedNodes,omitempty"`

	// Waits has every finished pod's seconds of waiting beyond its allowance, in rising order.
	Waits  []float64 `json:"-"`
	Frames []Frame   `json:"-"`
}

// A Frame holds means over one stretch of a run.
type Frame struct {
	Start, Seconds        float64
	Watts, BoundWatts     float64
	AwakeNodes, BusyNodes float64
	// Intensity is the grid's gCO2e/kWh, or 0 if the scenario has no grid.
	Intensity float64
	// Load and Awake are shares from 0 to 1, for each of the scenario's nodes.
	Load, Awake []float32
}

// tally counts what became of the pods.
type tally struct {
	waits          []float64
	unplaced       []string
	deadlines, met int
	moves, wakes   int
	end            time.Duration
}

func (t *tally) finished(p *pod, now time.Duration) {
	t.waits = append(t.waits, p.waited.Seconds())
	t.end = now
	if p.Deadline > 0 {
		t.deadlines++
		if now <= p.Deadline {
			t.met++
		}
	}
}

// abandoned counts a pod that never runs, and so misses its deadline.
func (t *tally) abandoned(p *pod) {
	t.unplaced = append(t.unplaced, p.Name)
	if p.Deadline > 0 {
		t.deadlines++
	}
}

// result sums up a run that has ended. Pods that are still pending count as unplaced.
func (r *run) result() *Result {
	t := &r.tally
	for _, p := range r.pending.podsOf(func(*block) bool { return true }) {
		t.abandoned(p)
	}
	result := &Result{Profile: r.Profile, Seconds: t.end.Seconds(), Unplaced: t.unplaced, Waits: t.waits, Moves: t.moves, Wakes: t.wakes}
	slices.Sort(t.waits)
	if len(t.waits) > 0 {
		result.MeanWaitSeconds = stat.Mean(t.waits, nil)
		result.P99WaitSeconds = stat.Quantile(0.99, stat.Empirical, t.waits, nil)
	}
	if t.deadlines > 0 {
		result.DeadlinesMet = new(float64(t.met) / float64(t.deadlines))
	}
	intensitiesKnown := true
	for _, n := range r.nodes {
		r.meter.charge(n, max(t.end, n.metered))
		intensitiesKnown = intensitiesKnown && n.settings.GridIntensity.Known
		if n.machine.Source == energy.Guessed {
			result.GuessedNodes++
		}
	}
	grams := r.meter.sum(result, t.end)
	if intensitiesKnown || len(r.supply) > 0 {
		result.CO2eKg = new(grams / 1000)
	}
	return result
}

// sum fills in a result's frames and totals, and returns the grams of CO2e.
func (m *meter) sum(result *Result, end time.Duration) (grams float64) {
	bound := newBound(m.nodes, m.greatestUsage, m.leastGPUUsage)
	width := m.slice * slicesPerFrame
	for i, f := range m.frames {
		seconds := length(i, maxFrames, width, end)
		if seconds == 0 {
			break
		}
		boundJoules := m.boundJoules(bound, i, end)
		for n := range f.nodeLoad {
			f.nodeLoad[n] /= float32(seconds)
			f.nodeAwake[n] /= float32(seconds)
		}
		from := time.Duration(i) * width
		var intensity float64
		if len(m.supply) > 0 {
			intensity = m.supply.mean(from, from+apis.Seconds(seconds))
		}
		result.Frames = append(result.Frames, Frame{
			Start:      from.Seconds(),
			Seconds:    seconds,
			Watts:      f.joules / seconds,
			BoundWatts: boundJoules / seconds,
			AwakeNodes: f.awake / seconds,
			BusyNodes:  f.busy / seconds,
			Intensity:  intensity,
			Load:       f.nodeLoad,
			Awake:      f.nodeAwake,
		})
		result.EnergyKWh += f.joules / joulesPerKWh
		result.BoundKWh += boundJoules / joulesPerKWh
		result.MeanAwakeNodes += f.awake / result.Seconds
		result.MeanBusyNodes += f.busy / result.Seconds
		grams += f.grams
	}
	return grams
}

// boundJoules returns the least energy that could have served one frame's demand, slice by slice.
func (m *meter) boundJoules(b *bound, frame int, end time.Duration) (joules float64) {
	for i := frame * slicesPerFrame; i < (frame+1)*slicesPerFrame; i++ {
		if seconds := length(i, maxFrames*slicesPerFrame, m.slice, end); seconds > 0 {
			var d demand
			if i < len(m.demand) {
				d = m.demand[i]
			}
			joules += b.watts(d.per(seconds)) * seconds
		}
	}
	return joules
}
