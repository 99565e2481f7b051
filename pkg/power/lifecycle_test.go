package power_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power"
)

// A life follows one node, under the default time-outs: a stop request lasts 5 minutes, with 2
// of grace, a wake lasts 10, and silence is 40 s.
type life struct {
	power.Observation
	t        *testing.T
	timeouts *apis.Timeouts
	status   apis.PowerStatus
}

func stopping(t *testing.T) *life {
	l := &life{t: t, timeouts: &apis.DefaultConfiguration().Power.Timeouts}
	l.Observation = power.Observation{Now: epoch, Node: server("n", frugal, has(gpu, 1)), Heard: epoch, Watched: epoch}
	l.begin(power.Drain)
	l.begin(power.Stop)
	return l
}

func sleeping(t *testing.T) *life {
	l := stopping(t)
	l.ConfirmedOff = true
	l.edit(gone)
	l.silent(time.Hour, apis.Asleep)
	return l
}

func waking(t *testing.T) *life {
	l := sleeping(t)
	l.begin(power.Wake)
	return l
}

func (l *life) begin(verb power.Verb) {
	l.status = power.Begin(power.Action{Verb: verb, Node: power.NewNode(l.Node)}, l.status, l.Now, l.timeouts)
	l.Node = apis.WithPowerStatus(l.Node, l.status)
}

func (l *life) edit(options ...nodeOption) {
	l.Node = l.Node.DeepCopy()
	for _, option := range options {
		option(l.Node)
	}
}

func (l *life) boot() {
	l.edit(rebooted, readySince(l.Now), func(n *v1.Node) { n.Spec.Taints = apis.WithSleepTaint(nil, true) })
}

// silent lets time pass with no sign of life, and checks the state and the taint that follow.
func (l *life) silent(d time.Duration, want apis.PowerState) {
	l.t.Helper()
	l.Now = l.Now.Add(d)
	if status, changed := power.Advance(l.status, &l.Observation, l.timeouts); changed {
		l.status, l.Node = status, apis.WithPowerStatus(l.Node, status)
	}
	if tainted := apis.HasSleepTaint(l.Node); l.status.State != want || tainted == (want == apis.Awake) {
		l.t.Fatalf("after %v: %v, tainted %t; want %s", l.Now.Sub(epoch), l.status, tainted, want)
	}
}

// alive does so while the node renews its Lease.
func (l *life) alive(d time.Duration, want apis.PowerState) {
	l.t.Helper()
	l.Heard = l.Now.Add(d)
	l.silent(d, want)
}

func (l *life) expect(reason string, leftAlone time.Duration) {
	l.t.Helper()
	if !strings.Contains(l.status.Reason, reason) || !l.status.RetryAfter.Equal(l.Now.Add(leftAlone)) {
		l.t.Fatalf("at %v: %v; want %q and a retry after %v", l.Now, l.status, reason, leftAlone)
	}
}

func untainted(n *v1.Node) { n.Spec.Taints = nil }

func TestAWakeProvesTheNodeAndTimesItsBoot(t *testing.T) {
	l := waking(t)
	l.silent(80*time.Second, apis.Waking)
	l.boot()
	l.alive(tick, apis.Awake)
	if s := l.status; !s.Proven || s.BootSeconds < 90 || s.BootSeconds > 91 || s.BootID != "" {
		t.Errorf("got %v", s)
	}
}

func TestAShutdownThatCompletesLate(t *testing.T) {
	l := stopping(t)
	l.alive(6*time.Minute, apis.Stopping)
	if l.status.RequestsStop("first", l.Now) {
		t.Error("the request has not expired")
	}
	l.silent(30*time.Second, apis.Stopping)
	l.silent(31*time.Second, apis.Asleep) // although it still looks Ready
}

func TestAShutdownThatNeverHappens(t *testing.T) {
	l := stopping(t)
	l.alive(7*time.Minute, apis.Stopping)
	l.alive(tick, apis.Awake)
	l.expect("still runs", power.FirstBackOff)
}

func TestANewLeaderListensBeforeItJudges(t *testing.T) {
	l := stopping(t)
	l.Heard, l.Watched = time.Time{}, epoch.Add(time.Hour)
	l.silent(time.Hour+39*time.Second, apis.Stopping)
	l.silent(time.Second, apis.Asleep)
}

func TestAPodWithdrawsAStopRequest(t *testing.T) {
	l := stopping(t)
	l.Occupied = true
	l.alive(tick, apis.Stopping)
	if l.status.RequestsStop("first", l.Now) {
		t.Error("the request stands")
	}
	l.alive(2*time.Minute+tick, apis.Awake)
}

func TestANodeSwitchedOnByHandIsLeftOn(t *testing.T) {
	l := sleeping(t)
	l.edit(rebooted)
	l.alive(tick, apis.Asleep) // not Ready yet
	l.boot()
	l.alive(tick, apis.Awake)
	l.expect("someone switched it on", 12*time.Hour)
}

func TestATaintRemovedByHand(t *testing.T) {
	l := waking(t)
	l.boot()
	l.alive(tick, apis.Awake)
	l.begin(power.Drain)
	l.alive(tick, apis.Draining)
	l.edit(untainted)
	l.alive(tick, apis.Awake)
	l.expect("someone removed the taint", power.FirstBackOff)

	// Pods must stay off a node that is down, or may be going down.
	for _, l := range []*life{stopping(t), sleeping(t), waking(t)} {
		l.edit(untainted)
		l.silent(tick, l.status.State)
	}
}

func TestANodeThatNeverBoots(t *testing.T) {
	l := waking(t)
	l.silent(10*time.Minute, apis.Waking)
	l.silent(tick, apis.Failed)
	l.expect("not Ready within", power.FirstBackOff)
	l.silent(20*time.Minute+tick, apis.Failed)
	l.expect("not Ready within", 2*power.FirstBackOff)
	l.boot()
	l.alive(tick, apis.Awake)
	l.expect("after a failed stop or wake", 4*power.FirstBackOff)
}

func TestADriverThatKeepsFailingEndsAWakeEarly(t *testing.T) {
	l := waking(t)
	l.WakeErrors, l.DriverError = 2, errors.New("login refused")
	l.silent(tick, apis.Waking)
	l.WakeErrors++
	l.silent(tick, apis.Failed)
	l.expect("login refused", power.FirstBackOff)
}

func TestDevicesThatRegisterLate(t *testing.T) {
	for devices, after := range map[int]time.Duration{1: tick, 0: 30 * time.Second} {
		l := waking(t)
		l.boot()
		l.edit(has(gpu, 0))
		l.alive(30*time.Second, apis.Waking)
		if planned := apis.AsIfAwake(l.Node).Status.Allocatable[gpu]; planned.Value() != 1 {
			t.Errorf("plans count on %v devices, want the 1 seen before sleep", planned.Value())
		}
		l.edit(has(gpu, devices))
		l.alive(after, apis.Awake)
	}
}

func TestANodeIsNotBackWhileTheTaintsOfItsAbsenceLast(t *testing.T) {
	l := waking(t)
	l.edit(rebooted, readySince(l.Now), func(n *v1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, v1.Taint{Key: v1.TaintNodeNetworkUnavailable, Effect: v1.TaintEffectNoSchedule})
	})
	l.alive(tick, apis.Waking)
	l.alive(time.Minute, apis.Awake)
}

func TestANodeOnAPlugSleepsOnlyOnceThatIsCut(t *testing.T) {
	for cut, want := range map[bool]apis.PowerState{true: apis.Asleep, false: apis.Failed} {
		l := stopping(t)
		l.OnPlug = true
		l.silent(10*time.Minute, apis.Stopping)
		if l.MayCut(l.timeouts) {
			t.Error("a plug may be cut while the control plane takes its node for Ready")
		}
		if l.edit(gone); !l.MayCut(l.timeouts) {
			t.Error("the plug of a halted node may not be cut")
		}
		l.ConfirmedOff = cut
		l.silent(10*time.Minute, want)
	}
}
