package agent

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/internal/power/sleepers"
	"github.com/wattpack/wattpack/internal/power/storage"
	"github.com/wattpack/wattpack/pkg/apis"
)

// A watcher follows the little that the agent needs. It uses a bare REST client, because the
// full clientset would double the agent's memory.
type watcher struct {
	client  rest.Interface
	node    string
	changed chan struct{}

	own, pods, others, record informerCache
	power                     atomic.Pointer[apis.Power]
}

// informerCache is the objects of one watch.
type informerCache struct {
	cache.Store
	synced cache.InformerSynced
}

// configSyncTimeout is how long the agent waits at its start for the two ConfigMaps. Without the
// right to read one it must still run, and say so.
const configSyncTimeout = 10 * time.Second

func watch(ctx context.Context, config *rest.Config, node string) (*watcher, error) {
	scheme := runtime.NewScheme()
	if err := v1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath = "/api"
	config.GroupVersion = &v1.SchemeGroupVersion
	config.ContentType = runtime.ContentTypeProtobuf
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	w := &watcher{client: client, node: node, changed: make(chan struct{}, 1)}
	whole := func(object any) any { return object }
	w.own = w.follow(ctx, "nodes", "", fields.OneTermEqualSelector("metadata.name", node), &v1.Node{}, whole)
	w.pods = w.follow(ctx, "pods", "", fields.OneTermEqualSelector("spec.nodeName", node), &v1.Pod{}, slimPod)
	w.others = w.follow(ctx, "nodes", "", fields.Everything(), &v1.Node{}, slimNode)
	configMap := func(name string, keep func(any) any) informerCache {
		return w.follow(ctx, "configmaps", apis.Namespace, fields.OneTermEqualSelector("metadata.name", name), &v1.ConfigMap{}, keep)
	}
	settings := configMap(apis.ConfigMapName, w.configure)
	w.record = configMap(sleepers.ConfigMapName, whole)
	cache.WaitForCacheSync(ctx.Done(), w.own.synced, w.pods.synced, w.others.synced)
	limited, cancel := context.WithTimeout(ctx, configSyncTimeout)
	defer cancel()
	cache.WaitForCacheSync(limited.Done(), settings.synced, w.record.synced)
	return w, ctx.Err()
}

// follow starts an informer on some objects. keep cuts each one down before it is cached.
func (w *watcher) follow(ctx context.Context, resource, namespace string, selector fields.Selector, kind runtime.Object, keep func(any) any) informerCache {
	tell := func(any) {
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
	options := cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(w.client, resource, namespace, selector), ObjectType: kind,
		Transform: func(object any) (any, error) { return keep(object), nil },
		Handler:   cache.ResourceEventHandlerFuncs{},
	}
	// The tick is soon enough for other nodes, whose changes would set off a packet each.
	if !selector.Empty() {
		options.Handler = cache.ResourceEventHandlerFuncs{AddFunc: tell, DeleteFunc: tell, UpdateFunc: func(_, after any) { tell(after) }}
	}
	store, informer := cache.NewInformerWithOptions(options)
	go informer.RunWithContext(ctx)
	return informerCache{store, informer.HasSynced}
}

// configure loads the power settings from the ConfigMap. It keeps the last good ones through a bad edit, so that
// nodes can still be woken.
func (w *watcher) configure(object any) any {
	if configMap, ok := object.(*v1.ConfigMap); ok {
		if config, err := apis.LoadConfiguration([]byte(configMap.Data[apis.WattpackFile])); err != nil {
			klog.ErrorS(err, "Configuration rejected; the last good one stays in force", "file", apis.WattpackFile)
		} else {
			w.power.Store(&config.Power)
		}
	}
	return object
}

func slimMeta(m *metav1.ObjectMeta, annotations ...string) metav1.ObjectMeta {
	slim := metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, ResourceVersion: m.ResourceVersion, OwnerReferences: m.OwnerReferences}
	for _, key := range annotations {
		if value, ok := m.Annotations[key]; ok {
			metav1.SetMetaDataAnnotation(&slim, key, value)
		}
	}
	return slim
}

func slimPod(object any) any {
	if pod, ok := object.(*v1.Pod); ok {
		meta := slimMeta(&pod.ObjectMeta, append(apis.ProhibitionKeys(), v1.MirrorPodAnnotationKey)...)
		meta.Labels = storage.Labels(pod)
		return &v1.Pod{ObjectMeta: meta, Status: v1.PodStatus{Phase: pod.Status.Phase}}
	}
	return object
}

func slimNode(object any) any {
	if node, ok := object.(*v1.Node); ok {
		return &v1.Node{ObjectMeta: slimMeta(&node.ObjectMeta, apis.PowerStatusKey)}
	}
	return object
}

func (w *watcher) view() View {
	v := View{Pods: items[*v1.Pod](w.pods), Others: items[*v1.Node](w.others), Power: w.power.Load()}
	if own := items[*v1.Node](w.own); len(own) == 1 {
		v.Node = own[0]
	}
	if stored := items[*v1.ConfigMap](w.record); len(stored) == 1 {
		v.sleepers = sleepers.FromConfigMap(stored[0])
	} else if w.record.synced() {
		v.sleepers = sleepers.Record{}
	}
	return v
}

// fetch reads the agent's own node and pods afresh. It lists, as the agent has no right to get.
func (w *watcher) fetch(ctx context.Context) (View, error) {
	list := func(resource, field string, into runtime.Object) error {
		return w.client.Get().Resource(resource).Param("fieldSelector", fields.OneTermEqualSelector(field, w.node).String()).Do(ctx).Into(into)
	}
	var nodes v1.NodeList
	var pods v1.PodList
	if err := errors.Join(list("nodes", "metadata.name", &nodes), list("pods", "spec.nodeName", &pods)); err != nil {
		return View{}, err
	}
	v := View{Power: w.power.Load()}
	if len(nodes.Items) == 1 {
		v.Node = &nodes.Items[0]
	}
	for i := range pods.Items {
		v.Pods = append(v.Pods, &pods.Items[i])
	}
	return v, nil
}

func items[T any](store cache.Store) (all []T) {
	for _, item := range store.List() {
		all = append(all, item.(T))
	}
	return all
}
