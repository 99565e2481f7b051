package power

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
)

// whyAwake says why a node may not begin to sleep now, whatever that would save, or returns "".
func (r *round) whyAwake(s *slot) string {
	switch {
	case s.Pin != "":
		return s.Pin
	case s.Summons != "":
		return s.Summons
	case !s.open:
		return "it is not Ready"
	case s.taken:
		return "a pending pod needs it"
	case r.NoSleep != "":
		return r.NoSleep
	case r.Now.Before(s.RetryAfter):
		return "it is left alone for now, after a failure or because someone switched it on"
	case !r.Config.Windows.Allow(r.Now):
		return "it is outside power.windows"
	case r.busy(s):
		return "it is busy with work that is no pod's (power.maxIdleCPUPercent)"
	case r.Now.Sub(s.Since) < r.Config.MinOnTime.Duration:
		return "it has been up for less than power.minOnTime"
	}
	return ""
}

// busy reports CPU load on an empty node that the pods just gone do not explain. Someone
// may be logged in.
func (r *round) busy(s *slot) bool {
	sample := r.Telemetry.Node(s.Object.Name)
	return s.guests == 0 && sample.CPU.Known && 100*(sample.CPU.Value-sample.Covered.CPU/s.size.CPU) > r.Config.MaxIdleCPUPercent
}

// findWhyAwake gives every awake node its reason, which later steps may make more exact.
func (r *round) findWhyAwake() {
	if !r.Explain {
		return
	}
	for _, s := range r.slots {
		if s.State == apis.Awake {
			r.explain(s)
		}
	}
}

func (r *round) explain(s *slot) {
	r.stays(s, cmp.Or(s.Pin, r.pinningPods(s), r.whyAwake(s), r.whyUndrainable(s), s.verdict, "it is needed for now"))
}

// pinningPods names the pods that can never be moved off a node, or returns "".
func (r *round) pinningPods(s *slot) string {
	const most = 3
	var names []string
	for _, p := range s.pods {
		if why := r.whyPinned(p, s); why != "" && !p.leaving() {
			names = append(names, fmt.Sprintf("%s (%s)", p, why))
		}
	}
	slices.Sort(names)
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("%d more", len(names)-most))
	}
	if names == nil {
		return ""
	}
	return "pods pin it: " + strings.Join(names, ", ")
}

// sleepEmpty closes the nodes that have idled long enough, the most wasteful first.
func (r *round) sleepEmpty() {
	var idle []*slot
	for _, s := range r.slots {
		if s.State != apis.Awake || s.guests > 0 || r.whyAwake(s) != "" {
			continue
		}
		if s.Object.Name == r.history.partner {
			r.stays(s, "it was woken to replace a more wasteful node")
			continue
		}
		if wait := time.Duration(r.Config.IdleFactor * float64(s.breakEven())); r.Now.Sub(s.emptySince) < wait {
			r.stays(s, "it is empty, and sleeps once it has idled past its break-even time")
			continue
		}
		idle = append(idle, s)
	}
	slices.SortStableFunc(idle, func(a, b *slot) int { return cmp.Compare(b.IdleWatts(), a.IdleWatts()) })
	// A node that boots may never arrive, so none sleeps on the strength of its room.
	for _, s := range r.slots {
		if s.State == apis.Waking {
			s.open = false
			defer func() { s.open = true }()
		}
	}
	for _, s := range idle {
		s.open = false
		if short := r.shortOf(sleepShare); short.why != "" {
			s.open = true
			r.stays(s, "it is needed for "+short.why)
			continue
		}
		r.placement.SetNode(s.closed())
		r.act(Drain, s, "it is empty, and sleeping saves %.0f W", s.IdleWatts())
	}
}
