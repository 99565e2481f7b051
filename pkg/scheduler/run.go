package scheduler

import (
	"context"

	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	cliflag "k8s.io/component-base/cli/flag"
	logsapi "k8s.io/component-base/logs/api/v1"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/wattpack/wattpack/internal/shortlist"
	"github.com/wattpack/wattpack/internal/trim"
	"github.com/wattpack/wattpack/pkg/plugins"
)

// run takes the steps of upstream's runCommand, and adds ours between Setup and Run. Compare
// the two whenever Kubernetes is upgraded.
func (p *process) run(ctx context.Context) (err error) {
	if err := logsapi.ValidateAndApply(p.options.Logs, feature.DefaultFeatureGate); err != nil {
		return err
	}
	cliflag.PrintFlags(p.flags)
	p.options.InformerName, err = cache.NewInformerName("kube-scheduler")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(server.SetupSignalContext(), cancel)

	// With --write-config-to, the process ends in Setup.
	completed, sched, err := app.Setup(ctx, p.options, func(registry frameworkruntime.Registry) error {
		return registry.Merge(plugins.Registry(p.fleet))
	})
	if err != nil {
		return err
	}
	config := &completed.ComponentConfig
	shortlist.Install(sched, config, p.fleet)
	// An extender is sent whole pods and nodes, and may read any of their fields.
	if len(config.Extenders) == 0 {
		if err := trimCaches(completed.InformerFactory); err != nil {
			return err
		}
	}
	if err := p.startBackground(ctx, sched.Profiles[config.Profiles[0].SchedulerName]); err != nil {
		return err
	}

	feature.DefaultMutableFeatureGate.AddMetrics()
	p.options.ComponentGlobalsRegistry.AddMetrics()
	return app.Run(ctx, completed, sched)
}

// trimCaches has the informers drop the fields that nothing reads. Volumes and claims stay
// whole, because plugins write them back by Update.
func trimCaches(f informers.SharedInformerFactory) error {
	return trim.Caches(
		f.Core().V1().Pods().Informer(),
		f.Core().V1().Nodes().Informer(),
		f.Apps().V1().ReplicaSets().Informer(),
		f.Apps().V1().StatefulSets().Informer())
}
