package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/objects"
	"github.com/wattpack/wattpack/pkg/scheduler/profiles"
)

type explainFlags struct {
	configFlags
	pod, file, nodes, profile, model string
}

func (a *app) explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain (POD | -f FILE [NAME])",
		Short: "Show where a pod would go, and why",
		Long: `Runs the scheduler's own plugins on a pod, and shows every node's verdict, its weighted
score from each plugin, and the watts that the pod would add. Nothing is created or changed.

A pod that is already bound is explained as if it were placed anew.`,
		Example: `  wattpack explain -n shop web-5d9c7-x2k4f
  wattpack explain -f deployment.yaml

  # Preview an edit before applying it.
  wattpack explain -f pod.yaml --config scheduler.yaml

  # Work without a cluster.
  kubectl get nodes,ns,pods,rs,sts,pvc -A -o yaml > cluster.yaml
  wattpack explain -f pod.yaml --nodes cluster.yaml
  wattpack explain -f pod.yaml --nodes cluster.yaml --wattpack-config wattpack.yaml`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.fromCluster(a.podNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				f.pod = args[0]
			}
			if f.pod == "" && f.file == "" {
				return usagef("name a pod, or give a manifest with -f")
			}
			if err := stdinOnce(f.file, f.nodes, f.model, f.scheduler, f.wattpack); err != nil {
				return err
			}
			return a.explain(cmd.Context(), &f)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "filename", "f", "", "Explain the Pod, or the pod of the workload, in this `FILE`; - for standard input")
	flags.StringVar(&f.nodes, "nodes", "", "Take nodes, and any pods on them, from this `FILE`, and contact no cluster")
	flags.StringVar(&f.profile, "profile", "", "Use the profile of this `NAME` in place of the pod's schedulerName")
	flags.StringVar(&f.model, "model", "", "Use the QPS model in this `FILE` in place of the installed one")
	f.addScheduler(flags)
	f.addWattpack(flags)
	f.addPrometheus(flags)
	cmd.MarkFlagsMutuallyExclusive("nodes", "prometheus-url")
	return cmd
}

func (a *app) explain(ctx context.Context, f *explainFlags) (err error) {
	var cluster *live.Cluster
	if f.nodes == "" {
		cluster, err = a.connect(ctx)
		if err != nil {
			return err
		}
	}
	files, err := a.files(ctx, &f.configFlags, cluster)
	if err != nil {
		return err
	}
	// A preview competes with no scheduler, so any profile's name will do.
	config, err := files.Profiles(ctx, profiles.Options{AllowDefaultScheduler: true})
	if err != nil {
		return err
	}
	state, pod, err := a.explainInputs(ctx, f, cluster, files)
	if err != nil {
		return err
	}
	if f.model != "" {
		state.Model, err = a.readModel(f.model)
		if err != nil {
			return err
		}
	} else if cluster != nil {
		cluster.AddModel(ctx, state)
	}
	e, err := state.Explain(ctx, config, f.profile, pod, a.clock)
	if err != nil {
		return err
	}
	return a.print(e, func(p *page) { drawExplanation(p, e, files.Scheduler) })
}

func (a *app) explainInputs(ctx context.Context, f *explainFlags, cluster *live.Cluster, files live.Files) (state *live.State, pod *v1.Pod, err error) {
	namespace, err := a.namespace(cluster)
	if err != nil {
		return nil, nil, err
	}
	if cluster != nil {
		state, err = a.observe(ctx, &f.configFlags, cluster, files)
	} else {
		state, err = a.savedState(f.nodes, namespace)
	}
	if err != nil {
		return nil, nil, err
	}
	settings, err := files.Settings()
	if err != nil {
		return nil, nil, err
	}
	state.SetPower(&settings.Power)
	pod, err = a.podToExplain(f, state, namespace)
	if err == nil && cluster != nil {
		cluster.AddKeptOn(ctx, state)
		err = cluster.AddOthers(ctx, state, pod)
	}
	return state, pod, err
}

// savedState reads a file of nodes and pods.
func (a *app) savedState(path, namespace string) (*live.State, error) {
	file, err := objects.Read(path, a.In)
	if err != nil {
		return nil, err
	}
	return live.StateOf(file, namespace)
}

func (a *app) podToExplain(f *explainFlags, state *live.State, namespace string) (*v1.Pod, error) {
	if f.file == "" {
		name := strings.TrimPrefix(f.pod, "pod/")
		if pod := state.Pod(namespace, name); pod != nil {
			return pod, nil
		}
		return nil, fmt.Errorf("namespace %s has no pending or running pod %q; check the name and -n, or give a manifest with -f", namespace, name)
	}
	file, err := objects.Read(f.file, a.In)
	if err != nil {
		return nil, err
	}
	pod, err := file.Workload(f.pod, namespace)
	state.Notes = append(state.Notes, file.Warnings...)
	// Of two objects with one name the later counts, so the cluster's outranks the manifest's.
	state.Others = append(file.Others(namespace), state.Others...)
	return pod, err
}
