package scheduler

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/term"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/utils/ptr"
)

// bindUpstreamFlags replaces the command's flags with the same ones on p.options. Upstream binds
// them to options that only its own RunE can reach.
func (p *process) bindUpstreamFlags(cmd *cobra.Command) {
	p.options = options.NewOptions()
	upstream := cmd.Flags()
	cmd.ResetFlags()
	p.flags = cmd.Flags()
	for _, section := range p.options.Flags.FlagSets {
		p.flags.AddFlagSet(section)
	}
	// Those that remain, such as --version, set no option.
	upstream.VisitAll(func(flag *pflag.Flag) {
		if ours := p.flags.Lookup(flag.Name); ours != nil {
			ours.Annotations = flag.Annotations
			return
		}
		p.flags.AddFlag(flag)
		p.options.Flags.FlagSet("global").AddFlag(flag)
	})
}

// addFlags adds Wattpack's own flags, as the last section of the help.
func (p *process) addFlags(cmd *cobra.Command) {
	ours := p.options.Flags.FlagSet("wattpack")
	ours.StringVar(&p.wattpackConfig, "wattpack-config", "",
		"Path to a wattpack.yaml, which says where Prometheus is. Edits take effect by themselves.")
	ours.StringVar(&p.modelPath, "qps-model", "",
		"Path to the model that QPSRegression predicts with. It may appear or change at any time.")
	ours.StringVar(&p.config.stateDir, "state-dir", "",
		"Directory that keeps the last good configuration across restarts. A temporary one by default.")
	ours.BoolVar(&p.config.options.AllowDefaultScheduler, "allow-default-scheduler", false,
		"Permit the profile name default-scheduler and the Lease kube-scheduler, to replace the cluster's scheduler.")
	p.flags.AddFlagSet(ours)
	p.flags.Lookup("kubeconfig").Usage = "Path to a kubeconfig file. Overrides clientConnection.kubeconfig in --config."
	columns, _, _ := term.TerminalSize(cmd.OutOrStdout()) // 0 without a terminal, which wraps nothing
	cliflag.SetUsageAndHelpFunc(cmd, *p.options.Flags, columns)
}

// overrideFromFlags writes into the file the flags that our checks must see, and
// --kubeconfig, which upstream would ignore beside --config.
func (p *process) overrideFromFlags(file *configv1.KubeSchedulerConfiguration) {
	for name, setting := range map[string]*string{
		"kubeconfig":                      &file.ClientConnection.Kubeconfig,
		"leader-elect-resource-name":      &file.LeaderElection.ResourceName,
		"leader-elect-resource-namespace": &file.LeaderElection.ResourceNamespace,
	} {
		if p.flags.Changed(name) {
			*setting = p.flag(name)
		}
	}
	if p.flags.Changed("leader-elect") {
		file.LeaderElection.LeaderElect = ptr.To(p.flag("leader-elect") == "true")
	}
	if p.config.path == "" {
		p.overrideShipped(file)
	}
}

// overrideShipped applies the flags that upstream obeys only without --config. It would ignore
// them here, since it is given the shipped file by that flag.
func (p *process) overrideShipped(file *configv1.KubeSchedulerConfiguration) {
	given := p.options.Deprecated
	if p.flags.Changed("profiling") {
		file.EnableProfiling = &given.EnableProfiling
	}
	if p.flags.Changed("contention-profiling") {
		file.EnableContentionProfiling = &given.EnableContentionProfiling
	}
	if p.flags.Changed("kube-api-content-type") {
		file.ClientConnection.ContentType = given.ContentType
	}
	if p.flags.Changed("kube-api-qps") {
		file.ClientConnection.QPS = given.QPS
	}
	if p.flags.Changed("kube-api-burst") {
		file.ClientConnection.Burst = given.Burst
	}
}
