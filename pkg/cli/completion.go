package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/power/wake"
)

// completionTimeout keeps a cluster that is out of reach from hanging the shell.
const completionTimeout = 3 * time.Second

// addCompletion sets up shell completion for every command. File names are offered only where a flag takes one.
func (a *app) addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(wattpack completion bash)"
	for _, shell := range completion.Commands() {
		shell.Example = "  wattpack completion " + shell.Name()
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if complete := a.completionOf(f); complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(f.Name, complete) // it fails only for a flag that is unknown
			}
		})
		if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(root)
}

func (a *app) completionOf(f *pflag.Flag) cobra.CompletionFunc {
	takes, _ := pflag.UnquoteUsage(f)
	switch {
	case f.Name == "output":
		return cobra.FixedCompletions([]string{string(formatTable), string(formatJSON)}, cobra.ShellCompDirectiveNoFileComp)
	case f.Name == "profile":
		return cobra.FixedCompletions([]string{"wattpack", "wattpack-inference", "wattpack-classic"}, cobra.ShellCompDirectiveNoFileComp)
	case takes == "DIRECTORY":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case takes == "FILE" || f.Name == "kubeconfig" || f.Hidden:
		return nil
	}
	return cobra.NoFileCompletions
}

// fromCluster completes an argument with names from the cluster, or with none if it cannot be had.
func (a *app) fromCluster(names func(context.Context, *live.Cluster) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, _ string) (found []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		if cluster, err := a.connect(ctx); err == nil {
			found, _ = names(ctx, cluster)
		}
		return slices.DeleteFunc(found, func(name string) bool { return slices.Contains(given, name) }), cobra.ShellCompDirectiveNoFileComp
	}
}

func sleepingNodes(ctx context.Context, cluster *live.Cluster) ([]string, error) {
	return wake.Down(ctx, cluster.Client)
}

func namespaceNames(ctx context.Context, cluster *live.Cluster) (names []string, err error) {
	namespaces, err := cluster.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, namespace := range namespaces.Items {
		names = append(names, namespace.Name)
	}
	return names, nil
}

func (a *app) podNames(ctx context.Context, cluster *live.Cluster) (names []string, err error) {
	namespace, err := a.namespace(cluster)
	if err != nil {
		return nil, err
	}
	pods, err := cluster.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		names = append(names, pod.Name)
	}
	return names, nil
}
