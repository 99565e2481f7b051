package reload

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"k8s.io/klog/v2"
	clocktesting "k8s.io/utils/clock/testing"
)

// follower follows a file on a fake clock, with "first" in force at the start.
type follower struct {
	t        *testing.T
	path     string
	clock    *clocktesting.FakeClock
	reporter *Reporter
	// happened lists the calls of Apply and the Events since the last poll.
	happened []string
	note     string
	ended    bool
}

func follow(t *testing.T, optional bool, test func(*follower)) {
	synctest.Test(t, func(t *testing.T) {
		f := &follower{t: t, path: filepath.Join(t.TempDir(), "file"), clock: clocktesting.NewFakeClock(time.Time{})}
		f.reporter = NewReporter(func(eventType, reason, note string) {
			f.happened, f.note = append(f.happened, eventType+" "+reason), note
		}, prometheus.NewRegistry())
		f.write("first")
		file := File{Name: "a.yaml", Path: f.path, Optional: optional, Apply: f.apply}
		go func() {
			f.reporter.Follow(klog.NewContext(t.Context(), klog.Logger{}), f.clock, file, []byte("first"))
			f.ended = true
		}()
		synctest.Wait()
		f.poll(loaded)
		test(f)
	})
}

const (
	loaded   = "Normal ConfigurationLoaded"
	rejected = "Warning ConfigurationRejected"
)

func (f *follower) apply(data []byte) error {
	f.happened = append(f.happened, "apply "+string(data))
	return map[string]error{"bad": errors.New("weight is too low"), "restart": ErrRestarting}[string(data)]
}

// write swaps a symbolic link, as the kubelet does.
func (f *follower) write(data string) {
	target := filepath.Join(f.t.TempDir(), "data")
	if err := errors.Join(os.WriteFile(target, []byte(data), 0o600), os.Symlink(target, f.path+".new"), os.Rename(f.path+".new", f.path)); err != nil {
		f.t.Fatal(err)
	}
}

func (f *follower) remove() {
	if err := os.Remove(f.path); err != nil {
		f.t.Fatal(err)
	}
}

func (f *follower) poll(want ...string) {
	f.t.Helper()
	f.clock.Step(pollInterval)
	synctest.Wait()
	if !slices.Equal(f.happened, want) {
		f.t.Fatalf("got %q, want %q", f.happened, want)
	}
	f.happened = nil
}

func (f *follower) expect(inForce string, isRejected float64, note string) {
	f.t.Helper()
	active := f.reporter.active
	if testutil.CollectAndCount(active) != 1 || testutil.ToFloat64(active.WithLabelValues("a.yaml", digest([]byte(inForce)))) != 1 {
		f.t.Errorf("wattpack_config_info does not show %q alone", inForce)
	}
	if got := testutil.ToFloat64(f.reporter.isRejected.WithLabelValues("a.yaml")); got != isRejected {
		f.t.Errorf("wattpack_config_rejected is %v, want %v", got, isRejected)
	}
	if !strings.Contains(f.note, note) {
		f.t.Errorf("the Event says %q, want %q", f.note, note)
	}
}

func TestAnEditIsAppliedOnce(t *testing.T) {
	follow(t, false, func(f *follower) {
		f.write("abc")
		f.poll("apply abc", loaded)
		f.expect("abc", 0, "a.yaml (sha256 ba7816bf8f01)") // the test vector of FIPS 180
		f.write("abc")
		f.poll()
		f.write("first")
		f.poll("apply first", loaded)
	})
}

func TestABadEditIsReportedOnceAndCanBeUndone(t *testing.T) {
	follow(t, false, func(f *follower) {
		f.write("bad")
		f.poll("apply bad", rejected)
		f.poll()
		f.expect("first", 1, "a.yaml was not applied: weight is too low")
		f.write("first")
		f.poll(loaded)
		f.expect("first", 0, "is in force")
	})
}

func TestAMissingOrOversizedFileChangesNothing(t *testing.T) {
	follow(t, false, func(f *follower) {
		f.remove()
		f.poll(rejected)
		f.poll()
		f.expect("first", 1, "no such file")
		f.write(strings.Repeat("#", 1<<20+1))
		f.poll(rejected)
		f.expect("first", 1, "over the limit of 1 MiB")
	})
}

func TestAMissingOptionalFileIsEmpty(t *testing.T) {
	follow(t, true, func(f *follower) {
		f.remove()
		f.poll("apply ", loaded)
		f.expect("", 0, "is in force")
	})
}

func TestARestartEndsFollowingWithoutAReport(t *testing.T) {
	follow(t, false, func(f *follower) {
		f.write("restart")
		f.poll("apply restart")
		if !f.ended {
			f.t.Error("Follow is still running")
		}
	})
}
