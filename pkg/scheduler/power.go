package scheduler

import (
	"context"
	"encoding/json"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/wattpack/wattpack/internal/mobility/cached"
	"github.com/wattpack/wattpack/pkg/apis"
)

// reportInterval is how often the controller's report is read. What keeps a node on changes seldom.
const reportInterval = 15 * time.Second

// startPower tells the fleet which pods can move, and follows the controller's word on which nodes can sleep.
func (p *process) startPower(ctx context.Context, handle fwk.Handle) {
	p.fleet.SetWorkloads(cached.ForScheduler(handle.SharedInformerFactory()), p.config.running.Names())

	var failing bool
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if !p.fleet.PowerActive() {
			return
		}
		report, err := readPowerReport(ctx, handle.ClientSet())
		if err == nil {
			p.fleet.SetKeptOn(report.KeptOn())
		} else if !failing {
			klog.FromContext(ctx).Error(err, "Cannot read the power report; a node that only storage or its agent keeps on may count as able to sleep")
		}
		failing = err != nil
	}, reportInterval)
}

// readPowerReport returns the controller's report, which is empty until it has written one.
func readPowerReport(ctx context.Context, client kubernetes.Interface) (*apis.PowerReport, error) {
	ctx, cancel := context.WithTimeout(ctx, reportInterval)
	defer cancel()
	report := &apis.PowerReport{}
	stored, err := client.CoreV1().ConfigMaps(apis.Namespace).Get(ctx, apis.PowerReportName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return report, nil
	}
	if err != nil {
		return nil, err
	}
	return report, json.Unmarshal([]byte(stored.Data[apis.PowerReportFile]), report)
}
