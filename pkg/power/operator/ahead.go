package operator

import (
	"time"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// lookAhead adds the pods that are forecast, or that CronJobs will create, behind the real ones. It
// also notes the longest boot, which is how far ahead a forecast must see.
func (r *round) lookAhead(s *survey) {
	var longest time.Duration
	for _, n := range s.Nodes {
		if n.Pin == "" && r.config.Mode == apis.Active {
			longest = max(longest, n.BootTime)
		}
	}
	r.longestBoot.Store(int64(longest))
	if r.PublishBoot != nil {
		r.PublishBoot(longest)
	}
	if r.Expected != nil {
		for _, pod := range r.Expected() {
			s.Pending = append(s.Pending, power.NewExpectedPod(pod))
		}
	}
	r.addRuns(s)
}
