package operator

import (
	"context"
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	coordinationlisters "k8s.io/client-go/listers/coordination/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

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
	closed   <-chan struct{}
	placer   *placement.Placer
	others   informers.SharedInformerFactory
	leases   coordinationlisters.LeaseNamespaceLister

	nodes map[string]*v1.Node
	pods  map[types.UID]*power.Pod
	// movable is the other schedulers that the pods' views were made under.
	movable []string
}

func (o *Operator) openView(ctx context.Context) error {
	config := o.Profiles()
	if v := o.view; v != nil {
		select {
		case <-v.closed:
		default:
			if v.profiles == config {
				return nil
			}
			v.close()
		}
	}
	withStock, err := config.WithStockProfile()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	v := &view{profiles: config, close: cancel, closed: ctx.Done(), nodes: map[string]*v1.Node{}, pods: map[types.UID]*power.Pod{}}
	v.others = placement.NewInformers(o.Client)
	watchOthers(v.others)
	leases := informers.NewSharedInformerFactoryWithOptions(o.Client, 0, informers.WithNamespace(v1.NamespaceNodeLease))
	v.leases = leases.Coordination().V1().Leases().Lister().Leases(v1.NamespaceNodeLease)
	leases.Start(ctx.Done())
	leases.WaitForCacheSync(ctx.Done())
	if v.placer, err = placement.NewLive(ctx, withStock, o.Clock, o.Client, v.others); err != nil {
		cancel()
		return err
	}
	v.placer.Fleet.SetPowerActive(true)
	o.view = v
	return nil
}

// watchOthers asks for the informers that a survey reads, before they are started.
func watchOthers(f informers.SharedInformerFactory) {
	f.Apps().V1().ReplicaSets().Informer()
	f.Apps().V1().StatefulSets().Informer()
	f.Apps().V1().DaemonSets().Informer()
	f.Core().V1().ReplicationControllers().Informer()
	f.Core().V1().PersistentVolumes().Informer()
	f.Policy().V1().PodDisruptionBudgets().Informer()
}

// sync brings the copy up to date. It keeps copies of the objects, because each round's come
// in one large array that a pointer would keep alive.
func (v *view) sync(nodes []*v1.Node, pods []*v1.Pod, otherSchedulers []string) (err error) {
	remake := !slices.Equal(v.movable, otherSchedulers)
	v.movable = otherSchedulers
	present := make(map[types.UID]bool, len(pods))
	for _, pod := range pods {
		present[pod.UID] = true
		if held := v.pods[pod.UID]; held == nil || held.Object.ResourceVersion != pod.ResourceVersion || remake {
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
			if before := apis.PowerStatusOf(node).Allocatable; before != nil {
				own.Status.Allocatable = before
			}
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

func (v *view) addPod(pod v1.Pod) error {
	ours := slices.ContainsFunc(v.profiles.Profiles, func(p config.KubeSchedulerProfile) bool { return p.SchedulerName == pod.Spec.SchedulerName })
	v.pods[pod.UID] = power.NewPod(&pod, ours || slices.Contains(v.movable, pod.Spec.SchedulerName))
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
