package simulate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// The node runs one pod at a time, and a tight one is always waiting when it comes free.
func TestAStreamOfTightDeadlinesStarvesNoOrdinaryPod(t *testing.T) {
	var pods []trace.Pod
	for i := range 200 {
		p := job(fmt.Sprint("tight-", i), time.Duration(i)*10*time.Second, 11*time.Second, 3)
		p.Deadline = p.Arrival + 15*time.Second
		if pods = append(pods, p); i == 1 {
			pods = append(pods, job("ordinary", p.Arrival, time.Second, 3))
		}
	}
	_, log := replay(t, onOne(pods...), shipped(t, ours))
	// It is due 300 s after it came, at 310 s. The 31 pods due before it take 11 s each.
	if want := "341.000,bind,n,ordinary"; !strings.Contains(log, want) {
		t.Errorf("want %s in\n%s", want, log)
	}
}
