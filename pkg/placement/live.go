package placement

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// NewInformers returns informers of a real cluster for NewLive. Those of nodes and pods see
// nothing, so that the Placer's are only the ones that its caller sets.
func NewInformers(client kubernetes.Interface) informers.SharedInformerFactory {
	factory := informers.NewSharedInformerFactory(client, 0)
	nothing := fake.NewSimpleClientset()
	factory.InformerFor(&v1.Node{}, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
		return coreinformers.NewNodeInformer(nothing, 0, cache.Indexers{})
	})
	factory.InformerFor(&v1.Pod{}, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
		return coreinformers.NewPodInformer(nothing, v1.NamespaceAll, 0, cache.Indexers{})
	})
	return factory
}

// NewLive is New with the further objects, such as volumes, followed in a real cluster. It
// starts the informers, and waits for them.
func NewLive(ctx context.Context, config *profiles.Config, clock clock.PassiveClock, client kubernetes.Interface, factory informers.SharedInformerFactory) (*Placer, error) {
	return build(ctx, config, clock, client, factory, true)
}

// NewLiveUnsynced is NewLive for a caller that starts the informers itself, and may go on before
// all of them have synced. Until then, pods that need the missing objects fit nowhere.
func NewLiveUnsynced(ctx context.Context, config *profiles.Config, clock clock.PassiveClock, client kubernetes.Interface, factory informers.SharedInformerFactory) (*Placer, error) {
	return build(ctx, config, clock, client, factory, false)
}
