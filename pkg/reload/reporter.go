package reload

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/pkg/apis"
)

// Notify records an Event about the running program.
type Notify func(eventType, reason, note string)

// NotifyOwnPod records Events on the pod named by POD_NAME, POD_NAMESPACE and POD_UID.
// Outside a pod it does nothing.
func NotifyOwnPod(recorder events.EventRecorder) Notify {
	pod := &v1.ObjectReference{
		APIVersion: "v1", Kind: "Pod",
		Namespace: os.Getenv("POD_NAMESPACE"), Name: os.Getenv("POD_NAME"), UID: types.UID(os.Getenv("POD_UID")),
	}
	return func(eventType, reason, note string) {
		if pod.Name == "" {
			return
		}
		// The recorder folds Events that differ only in their text into the first, so the
		// action carries a digest of it.
		action := "Report-" + digest([]byte(note))
		recorder.Eventf(pod, nil, eventType, reason, action, "%s", apis.EventNote(note))
	}
}

// A Reporter tells of edits in the log, in Events and in metrics.
type Reporter struct {
	notify     Notify
	isRejected *prometheus.GaugeVec
	active     *prometheus.GaugeVec
}

// NewReporter returns a Reporter, and registers its metrics.
func NewReporter(notify Notify, registry prometheus.Registerer) *Reporter {
	r := &Reporter{
		notify: notify,
		isRejected: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "wattpack_config_rejected", Help: "1 while a file's latest edit is rejected and an earlier one is in force.",
		}, []string{"file"}),
		active: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "wattpack_config_info", Help: "Always 1. sha256 is the start of the digest of the contents in force.",
		}, []string{"file", "sha256"}),
	}
	registry.MustRegister(r.isRejected, r.active)
	return r
}

func (r *Reporter) loaded(ctx context.Context, file string, data []byte) {
	version := digest(data)
	r.isRejected.WithLabelValues(file).Set(0)
	r.active.DeletePartialMatch(prometheus.Labels{"file": file})
	r.active.WithLabelValues(file, version).Set(1)
	klog.FromContext(ctx).Info("Configuration loaded", "file", file, "sha256", version)
	r.notify(v1.EventTypeNormal, "ConfigurationLoaded", fmt.Sprintf("%s (sha256 %s) is in force", file, version))
}

func (r *Reporter) rejected(ctx context.Context, file, version string, err error) {
	r.isRejected.WithLabelValues(file).Set(1)
	klog.FromContext(ctx).Error(err, "Configuration rejected; the last good one stays in force", "file", file, "sha256", version)
	r.notify(v1.EventTypeWarning, "ConfigurationRejected", fmt.Sprintf("%s was not applied: %v", file, err))
}

func digest(data []byte) string { return fmt.Sprintf("%.6x", sha256.Sum256(data)) }
