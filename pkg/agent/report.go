package agent

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/internal/power/agentreport"
	"github.com/wattpack/wattpack/pkg/apis"
)

const (
	// reportTimeout keeps a stalled API server from holding up magic packets for long.
	reportTimeout = 5 * time.Second
	// A report is written again after reportRetry if that failed, and after reportRefresh in case it was deleted.
	reportRetry   = 15 * time.Second
	reportRefresh = 10 * time.Minute
)

// A publication is the last attempt to store the agent's report.
type publication struct {
	report agentreport.Report
	// due is when to write even if nothing has changed.
	due time.Time
}

// publishIfDue writes the report when it has changed.
func (a *Agent) publishIfDue(ctx context.Context) {
	if a.Clock.Now().Before(a.published.due) && reflect.DeepEqual(a.report, a.published.report) {
		return
	}
	if err := a.publish(ctx); err != nil {
		klog.FromContext(ctx).Error(err, "Could not report to the controller")
	}
}

func (a *Agent) publish(ctx context.Context) error {
	if a.store == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	err := a.store(ctx, a.report)
	wait := reportRefresh
	if err != nil {
		wait = reportRetry
	}
	a.published = publication{a.report, a.Clock.Now().Add(wait)}
	return err
}

const leasesPath = "/apis/coordination.k8s.io/v1/namespaces/" + apis.AgentNamespace + "/leases"

func (w *watcher) storeReport(ctx context.Context, report agentreport.Report) error {
	body, err := json.Marshal(report.Lease(w.node))
	if err != nil {
		return err
	}
	return w.client.Patch(types.ApplyPatchType).AbsPath(leasesPath, w.node).SetHeader("Accept", runtime.ContentTypeJSON).
		Param("fieldManager", apis.AgentName).Param("force", "true").Body(body).Do(ctx).Error()
}

// lastReport returns what an earlier run said in this boot, so that an agent which restarts keeps to its answer.
func (w *watcher) lastReport(ctx context.Context, bootID string) agentreport.Report {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	var lease coordinationv1.Lease
	body, err := w.client.Get().AbsPath(leasesPath, w.node).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err == nil && json.Unmarshal(body, &lease) == nil {
		if report := agentreport.FromLease(&lease, bootID); report != nil {
			return *report
		}
	}
	return agentreport.Report{}
}
