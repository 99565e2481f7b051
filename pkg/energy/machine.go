package energy

import (
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
)

// CurveSource tells where a machine's curve came from.
type CurveSource string

// The sources of a curve, best first.
const (
	Annotated CurveSource = "annotation"
	Learned   CurveSource = "learned"
	// Guessed is the generic curve. It serves for ranking; its watts are a guess.
	Guessed CurveSource = "guess"
)

// The generic curve, per core. It is that of a 2010 server, so that a node never looks
// cheapest for being unknown.
const (
	genericIdleWatts = 6.25
	genericBusyWatts = 12.5
	defaultClockGHz  = 2.67
)

// defaultStandby is about what a management controller draws while its host is off.
const defaultStandby = 5

// A Machine is the power model of one node.
type Machine struct {
	Curve    Curve
	Source   CurveSource
	Standby  Watts
	ClockGHz float64
	GPUs     GPUs
}

// ForNode returns a node's power model. Annotations with bad values are ignored.
func ForNode(node *v1.Node) Machine {
	settings, _ := apis.ReadNode(node)
	m := Machine{ClockGHz: settings.ClockSpeed.Or(defaultClockGHz)}
	switch {
	case settings.PowerCurve != nil:
		m.Curve = curveOf(settings.PowerCurve)
		m.Source = Annotated
	case settings.LearnedPowerCurve != nil:
		m.Curve = curveOf(settings.LearnedPowerCurve)
		m.Source = Learned
	default:
		cores := Clamp(node.Status.Allocatable.Cpu().AsApproximateFloat64(), 0, 1e6)
		idle := cores * genericIdleWatts
		busy := idle + cores*genericBusyWatts*m.ClockGHz/defaultClockGHz
		m.Curve = Curve{Watts(idle), Watts(busy)}
		m.Source = Guessed
	}
	m.Standby = min(Watts(settings.StandbyWatts.Or(defaultStandby)), m.Curve[0])
	m.GPUs = gpusOf(settings.GPUs)
	if !m.curveHoldsGPUs(node) {
		for i := range m.Curve {
			m.Curve[i] += m.GPUs.IdleWatts()
		}
	}
	return m
}

// IdleWatts is what the machine saves by sleeping rather than idling.
func (m *Machine) IdleWatts() Watts { return m.Curve[0] - m.Standby }

func curveOf(points []float64) Curve {
	curve := make(Curve, len(points))
	for i, p := range points {
		curve[i] = Watts(p)
	}
	return curve
}
