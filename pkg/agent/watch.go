package agent

import (
	"context"
	"errors"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/pkg/apis"
)

// A watcher follows the little that the agent needs. It uses a bare REST client, because the
// full clientset would double the agent's memory.
type watcher struct {
	client  rest.Interface
	node    string
	changed chan struct{}
	synced  []cache.InformerSynced

	own, pods, others cache.Store
	power             atomic.Pointer[apis.Power]
}

func watch(ctx context.Context, config *rest.Config, node string) (*watcher, error) {
	scheme := runtime.NewScheme()
	if err := v1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath, config.GroupVersion, config.ContentType = "/api", &v1.SchemeGroupVersion, runtime.ContentTypeProtobuf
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
	w.follow(ctx, "configmaps", apis.Namespace, fields.OneTermEqualSelector("metadata.name", apis.ConfigMapName), &v1.ConfigMap{}, w.configure)
	cache.WaitForCacheSync(ctx.Done(), w.synced...)
	return w, ctx.Err()
}

func (w *watcher) follow(ctx context.Context, resource, namespace string, selector fields.Selector, kind runtime.Object, keep func(any) any) cache.Store {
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
	w.synced = append(w.synced, informer.HasSynced)
	go informer.RunWithContext(ctx)
	return store
}

// configure keeps the last good settings through a bad edit, so that nodes can still be woken.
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
		return &v1.Pod{ObjectMeta: slimMeta(&pod.ObjectMeta, v1.MirrorPodAnnotationKey, apis.DoNotDisruptKey), Status: v1.PodStatus{Phase: pod.Status.Phase}}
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
