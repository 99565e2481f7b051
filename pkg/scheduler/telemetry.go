package scheduler

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/metrics/legacyregistry"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/energy/telemetry"
	"github.com/wattpack/wattpack/pkg/reload"
)

// firstPollPatience is how long, once after each start, pods wait for telemetry.
const firstPollPatience = time.Second

// startTelemetry polls once the informers have synced. It returns wattpack.yaml, to
// follow, and its contents in force.
func (p *process) startTelemetry(ctx context.Context, handle fwk.Handle, notify reload.Notify) (reload.File, []byte, error) {
	nodes := handle.SharedInformerFactory().Core().V1().Nodes()
	pods := handle.SharedInformerFactory().Core().V1().Pods()
	intensity := &providedIntensity{client: handle.ClientSet()}
	monitor := &telemetry.Monitor{
		Clock:       clock.RealClock{},
		Connections: telemetry.Connections{Cluster: handle.ClientSet().Discovery().RESTClient()},
		Objects: func(context.Context) ([]*v1.Node, []*v1.Pod) {
			// Listing a cache does not fail.
			n, _ := nodes.Lister().List(labels.Everything())
			p, _ := pods.Lister().List(labels.Everything())
			return n, p
		},
		Publish: func(snapshot *telemetry.Snapshot) { p.fleet.SetTelemetry(intensity.addTo(snapshot)) },
		Notify:  notify,
	}
	file := reload.File{
		Name: apis.WattpackFile, Path: p.wattpackConfig, Optional: true,
		Apply: func(data []byte) error {
			config, err := apis.LoadConfiguration(data)
			if err != nil {
				return err
			}
			if err := monitor.Configure(config.Telemetry); err != nil {
				return err
			}
			p.fleet.SetPowerSettings(&config.Power)
			p.fleet.SetPowerActive(config.Power.Mode == apis.Active)
			p.holder.Configure(config)
			p.agreement.update(func(a *agreement) { a.telemetry = &config.Telemetry })
			return nil
		},
	}
	running, err := file.Open(p.config.stateDir)
	if err != nil {
		return file, nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	legacyregistry.RawMustRegister(monitor)
	go wait.UntilWithContext(ctx, intensity.read, forecastInterval)
	giveUpAfter := p.fleet.ExpectTelemetry()
	synced := []cache.InformerSynced{nodes.Informer().HasSynced, pods.Informer().HasSynced}
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), synced...) {
			p.agreement.update(func(a *agreement) { a.notify = notify })
			giveUpAfter(firstPollPatience)
			monitor.Run(ctx)
		}
	}()
	return file, running, nil
}

func checkWattpackConfig(path string) error {
	data, err := reload.Read(path)
	if err == nil {
		_, err = apis.LoadConfiguration(data)
	}
	return err
}
