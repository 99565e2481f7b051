package operator

import (
	"context"
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"github.com/wattpack/wattpack/internal/mobility"
	"github.com/wattpack/wattpack/internal/mobility/cached"
	"github.com/wattpack/wattpack/internal/trim"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/placement"
	"github.com/wattpack/wattpack/pkg/power"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// foreignProfile judges the pods of other schedulers. It is upstream's own.
const foreignProfile = v1.DefaultSchedulerName

// A view is the copy of the cluster that plans are tried on. It lasts between rounds, which
// apply only what has changed, until scheduler.yaml does.
type view struct {
	profiles *profiles.Config
	close    context.CancelFunc
	placer   *placement.Placer
	others   *caches
	objects  mobility.Objects

	nodes map[string]*v1.Node
	pods  map[types.UID]*power.Pod
	// otherSchedulers is power.drain.otherSchedulers.
	otherSchedulers []string
}

// openView makes sure that there is a view of the profiles in force.
func (o *Operator) openView(ctx context.Context) error {
	config := o.Profiles()
	if o.view != nil && o.view.profiles == config {
		return nil
	}
	withStock, err := config.WithStockProfile()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	v := &view{profiles: config, close: cancel, nodes: map[string]*v1.Node{}, pods: map[types.UID]*power.Pod{}}
	v.others = o.follow(placement.NewInformers(o.Client))
	if err := watchOthers(v.others); err != nil {
		cancel()
		return err
	}
	v.objects = cached.ForController(v.others)
	v.placer, err = placement.NewLiveUnsynced(ctx, withStock, o.Clock, o.Client, v.others.SharedInformerFactory)
	if err != nil {
		cancel()
		return err
	}
	v.placer.Fleet.SetPowerActive(true)
	v.placer.Fleet.SetWorkloads(v.objects, config.Names())
	v.others.start(ctx)
	o.closeView()
	o.view = v
	return nil
}

func (o *Operator) closeView() {
	if o.view != nil {
		o.view.close()
		o.view = nil
	}
}

// watchOthers asks for the informers that a survey reads, and has them trimmed, before they are started.
func watchOthers(f informers.SharedInformerFactory) error {
	return trim.Caches(
		f.Core().V1().PersistentVolumes().Informer(),
		f.Core().V1().PersistentVolumeClaims().Informer(),
		f.Policy().V1().PodDisruptionBudgets().Informer(),
		f.Apps().V1().Deployments().Informer(),
		f.Apps().V1().ReplicaSets().Informer(),
		f.Apps().V1().StatefulSets().Informer(),
		f.Apps().V1().DaemonSets().Informer())
}

// sync brings the copy up to date. It keeps copies of the objects, because each round's come
// in one large array that a pointer would keep alive.
func (v *view) sync(nodes []*v1.Node, pods []*v1.Pod, otherSchedulers []string) (err error) {
	v.otherSchedulers = otherSchedulers
	present := make(map[types.UID]bool, len(pods))
	for _, pod := range pods {
		present[pod.UID] = true
		if held := v.pods[pod.UID]; held == nil || held.Object.ResourceVersion != pod.ResourceVersion {
			err = errors.Join(err, v.removePod(pod.UID), v.addPod(*pod))
		}
	}
	for uid := range v.pods {
		if !present[uid] {
			err = errors.Join(err, v.removePod(uid))
		}
	}
	named := make(map[string]bool, len(nodes))
	for _, node := range nodes {
		named[node.Name] = true
		if held := v.nodes[node.Name]; held == nil || held.ResourceVersion != node.ResourceVersion {
			own := *node
			own.Status.Allocatable = apis.PowerStatusOf(node).PlannedAllocatable(node)
			v.nodes[node.Name] = &own
			v.placer.SetNode(&own)
		}
	}
	for name := range v.nodes {
		if !named[name] {
			delete(v.nodes, name)
			err = errors.Join(err, v.placer.RemoveNode(name))
		}
	}
	return err
}

// knowsScheduler reports whether a pod's scheduler is ours, or is listed under power.drain.otherSchedulers.
func (v *view) knowsScheduler(pod *v1.Pod) bool {
	ours := slices.ContainsFunc(v.profiles.Profiles, func(p config.KubeSchedulerProfile) bool { return p.SchedulerName == pod.Spec.SchedulerName })
	return ours || slices.Contains(v.otherSchedulers, pod.Spec.SchedulerName)
}

func (v *view) addPod(pod v1.Pod) error {
	v.pods[pod.UID] = power.NewPod(&pod, v.knowsScheduler(&pod))
	if pod.Spec.NodeName == "" {
		return nil
	}
	return v.placer.AddPod(&pod)
}

func (v *view) removePod(uid types.UID) error {
	held := v.pods[uid]
	delete(v.pods, uid)
	if held == nil || held.Object.Spec.NodeName == "" {
		return nil
	}
	return v.placer.RemovePod(held.Object)
}
