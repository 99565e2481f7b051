package controller

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/power/driver"
	"github.com/wattpack/wattpack/pkg/power/operator"
	"github.com/wattpack/wattpack/pkg/reload"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

// addPower has the leader manage the nodes' power. It follows addAutoscaling, whose forecasts it reads.
func (p *process) addPower() error {
	clientset, err := kubernetes.NewForConfigAndClient(p.manager.GetConfig(), p.manager.GetHTTPClient())
	if err != nil {
		return err
	}
	p.profiles, err = p.followProfiles()
	if err != nil {
		return err
	}
	changed, err := p.changes()
	if err != nil {
		return err
	}
	power := &operator.Operator{
		Client: clientset, Clock: clock.RealClock{}, Recorder: p.manager.GetEventRecorder(name), Notify: p.notify,
		Config: p.config.Load, Profiles: p.profiles.Load, Telemetry: p.snapshot.Load, Objects: p.objects, Changed: changed,
		Secrets: driver.SecretsIn(p.options.powerSecrets), OwnNode: os.Getenv("NODE_NAME"), Permitted: p.options.allowPower,
		Expected:    p.expectedPods,
		PublishBoot: func(boot time.Duration) { p.longestBoot.Store(int64(boot)) },
		Metrics:     operator.NewMetrics(metrics.Registry),
	}
	return p.manager.Add(job{run: power.Run, leaderOnly: true})
}

// followProfiles follows scheduler.yaml, so that plans place pods as the scheduler will.
func (p *process) followProfiles() (*atomic.Pointer[profiles.Config], error) {
	current := &atomic.Pointer[profiles.Config]{}
	file := reload.File{Name: apis.SchedulerFile, Path: p.options.schedulerConfig, Apply: func(data []byte) error {
		config, err := profiles.Load(data, profiles.Options{AllowDefaultScheduler: true})
		if err == nil {
			err = config.Rehearse(context.Background())
		}
		if err == nil {
			current.Store(config)
		}
		return err
	}}
	if err := file.Apply(manifests.SchedulerConfig); err != nil {
		return nil, fmt.Errorf("the shipped %s: %w", file.Name, err)
	}
	if file.Path == "" {
		return current, nil
	}
	// On a bad file the shipped profiles stand in: sleeping nodes must still be woken.
	running, err := file.Open(p.options.stateDir)
	if err != nil {
		running = manifests.SchedulerConfig
	}
	return current, p.manager.Add(job{run: func(ctx context.Context) { p.reporter.Follow(ctx, p.clock, file, running) }})
}

// changes returns a channel that tells of any change to a node or a pod.
func (p *process) changes() (<-chan struct{}, error) {
	changed := make(chan struct{}, 1)
	tell := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	for _, kind := range []client.Object{&v1.Node{}, &v1.Pod{}} {
		informer, err := p.manager.GetCache().GetInformer(context.Background(), kind)
		if err != nil {
			return nil, err
		}
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: tell, DeleteFunc: tell, UpdateFunc: func(_, after any) { tell(after) }}); err != nil {
			return nil, err
		}
	}
	return changed, nil
}
