// Package operator carries out the power planner's decisions on a real cluster.
//
// It works in rounds (round.go). Each reads the cluster, moves on the nodes that are stopping or
// waking and calls their drivers (switches.go), surveys the cluster for the planner (survey.go),
// carries out the plan (act.go), and reports (report.go).
package operator

import (
	"context"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/internal/accounting"
	"github.com/wattpack/wattpack/internal/deadlines"
	"github.com/wattpack/wattpack/internal/power/driver"
	"github.com/wattpack/wattpack/internal/power/switching"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/power"
	publicdriver "github.com/wattpack/wattpack/pkg/power/driver"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

const (
	// Rounds follow changes, but no closer than minInterval and no further apart than maxInterval.
	minInterval = time.Second
	maxInterval = 5 * time.Second
	// observeInterval paces previews, which nothing waits on.
	observeInterval = 15 * time.Second
)

// An Operator manages the nodes' power. Only the leader runs one, and a new leader resumes
// from what is stored on the Nodes.
type Operator struct {
	Client   kubernetes.Interface
	Clock    clock.Clock
	Recorder events.EventRecorder
	// Notify records an Event about the controller itself.
	Notify func(eventType, reason, note string)
	// Config, Profiles and Telemetry return what is in force. Telemetry may return nil at first.
	Config    func() *apis.Configuration
	Profiles  func() *profiles.Config
	Telemetry func() *telemetry.Snapshot
	// Objects returns the nodes and the unfinished pods, from memory. Changed tells when they have changed.
	Objects func(context.Context) ([]*v1.Node, []*v1.Pod)
	Changed <-chan struct{}
	// Expected, if set, returns pods that are forecast and do not exist yet.
	Expected func() []*v1.Pod
	// PublishBoot, if set, is told the LongestBoot at each survey of the cluster.
	PublishBoot func(time.Duration)
	// Secrets reads the keys that the drivers name.
	Secrets publicdriver.Secrets
	// OwnNode is where the controller runs.
	OwnNode string
	// Permitted says that the install has opted in to power management.
	Permitted bool
	Metrics   *Metrics

	view          *view
	leases        *leases
	history       power.History
	switches      map[string]*switching.Switch
	record        record
	evictions     evictions
	moves         moves
	authorization authorizationCheck
	deadlines     deadlines.Reporter
	accounts      accounting.Accounts
	// told holds the errors and problems that have had their Event.
	told map[string]bool
	// previewed is when Observe last planned.
	previewed time.Time
	// written holds the nodes as we last wrote them, until the cache has caught up.
	written     map[string]written
	longestBoot atomic.Int64
	// lastNodes are those of the last round.
	lastNodes []*v1.Node
	// cronJobCache follows the CronJobs, whose pods are expected too.
	cronJobCache *caches

	// These are replaced by tests that run in virtual time, on machines of their own.
	background func(func())
	after      func(time.Duration, func())
	driverFor  func(*apis.NodeDrivers) driver.Driver
	follow     func(informers.SharedInformerFactory) *caches
}

// LongestBoot returns how long the slowest node that may sleep takes to wake, or 0 if none may.
func (o *Operator) LongestBoot() time.Duration { return time.Duration(o.longestBoot.Load()) }

// Run manages power until ctx ends.
func (o *Operator) Run(ctx context.Context) {
	o.prepare()
	defer o.Metrics.reset()
	defer o.warnOfSleepersLeft(ctx)
	for {
		if err := o.runRound(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "A round of power management failed in part, and will be tried again")
		}
		latest := o.Clock.After(maxInterval)
		select {
		case <-ctx.Done():
			return
		case <-o.Clock.After(minInterval):
		}
		select {
		case <-ctx.Done():
		case <-o.Changed:
		case <-latest:
		}
	}
}

func (o *Operator) prepare() {
	o.written = map[string]written{}
	o.deadlines = deadlines.Reporter{Client: o.Client, Recorder: o.Recorder, Outcomes: o.Metrics.deadlines, History: &o.history}
	o.accounts = accounting.Accounts{ConfigMaps: o.Client.CoreV1().ConfigMaps(apis.Namespace), Gauges: o.Metrics.savings}
	o.background = func(work func()) { go work() }
	o.after = func(delay time.Duration, work func()) { time.AfterFunc(delay, work) }
	o.driverFor = func(entry *apis.NodeDrivers) driver.Driver { return driver.For(entry, driver.Secrets(o.Secrets)) }
	o.follow = func(factory informers.SharedInformerFactory) *caches { return &caches{SharedInformerFactory: factory} }
	// From here on, a leader that never ends a round shows as one whose last is old.
	o.Metrics.endRound(o.Clock.Now())
}
