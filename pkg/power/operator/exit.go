package operator

import (
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/pkg/apis"
)

// exitPatience keeps a slow API server from delaying the next leader.
const exitPatience = 2 * time.Second

// warnOfSleepersLeft tells how to get back each node that the controller leaves out of use. It cannot
// recordEvents a removal from a restart, so it wakes nothing.
func (o *Operator) warnOfSleepersLeft(ctx context.Context) {
	const warning = "The controller is stopping. Unless another takes over, nothing will wake this node"
	left := slices.DeleteFunc(o.withWrites(o.lastNodes), func(n *v1.Node) bool { return !apis.HasSleepTaint(n) })
	for _, node := range left {
		klog.FromContext(ctx).Info(warning, "node", node.Name, "remedy", apis.WayBack(node))
	}

	// The log goes with the pod. The Recorder has stopped by now, so these Events are written directly.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), exitPatience)
	defer cancel()
	for _, node := range left {
		_, err := o.Client.EventsV1().Events(metav1.NamespaceDefault).Create(ctx, &eventsv1.Event{
			ObjectMeta: metav1.ObjectMeta{GenerateName: node.Name + "-"},
			Regarding:  v1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID},
			EventTime:  metav1.NewMicroTime(o.Clock.Now()), ReportingController: "wattpack-controller", ReportingInstance: "wattpack-controller",
			Type: v1.EventTypeNormal, Reason: "ControllerStopped", Action: "ManagePower", Note: apis.EventNote(warning + ". " + apis.WayBack(node)),
		}, metav1.CreateOptions{})
		if err != nil {
			klog.FromContext(ctx).Error(err, "No Event tells of the nodes that are left asleep")
			return
		}
	}
}
