package record

import (
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

// watch starts the informers that feed the journal. It returns once that has the cluster's present state.
func (r *Recorder) watch(ctx context.Context) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	factory := informers.NewSharedInformerFactory(r.Client, 0)
	stop = func() {
		cancel()
		factory.Shutdown()
	}
	handler := cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(object any, initial bool) { r.changed(nil, object, initial) },
		UpdateFunc: func(before, after any) { r.changed(before, after, false) },
		DeleteFunc: r.deleted,
	}
	switch err := checkOthers(ctx, r.Client); {
	case err == nil:
		r.journal.others = othersIn(factory)
	case !apierrors.IsForbidden(err):
		return stop, err
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())

	// Pods come last, since each is judged by all the rest.
	for _, open := range []func() cache.SharedIndexInformer{factory.Core().V1().Nodes().Informer, factory.Core().V1().Pods().Informer} {
		informer := open()
		registration, err := informer.AddEventHandler(handler)
		if err := errors.Join(err, informer.SetWatchErrorHandlerWithContext(r.watchFailed)); err != nil {
			return stop, err
		}
		factory.Start(ctx.Done())
		if !cache.WaitForCacheSync(ctx.Done(), registration.HasSynced) {
			return stop, errors.New("stopped before the cluster had been listed; nothing was written")
		}
	}
	return stop, nil
}

func (r *Recorder) changed(before, after any, initial bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch object := after.(type) {
	case *v1.Node:
		r.journal.seeNode(object)
	case *v1.Pod:
		// After an outage, a pod that was replaced under its own name looks like an update.
		if old, ok := before.(*v1.Pod); ok && old.UID != object.UID {
			r.journal.remove(old.UID, r.Clock.Now())
		}
		r.journal.seePod(object, r.Clock.Now(), initial)
	}
}

func (r *Recorder) deleted(object any) {
	if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = missed.Obj
	}
	if pod, ok := object.(*v1.Pod); ok {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.journal.seePod(pod, r.Clock.Now(), false)
		r.journal.remove(pod.UID, r.Clock.Now())
	}
}

func (r *Recorder) watchFailed(ctx context.Context, _ *cache.Reflector, err error) {
	if ctx.Err() == nil {
		r.say(fmt.Sprintf("Still recording, and will reconnect: %v", err))
	}
}
