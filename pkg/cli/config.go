package cli

import (
	"context"
	"errors"
	"net/url"

	"github.com/spf13/pflag"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/pkg/objects"
)

// configFlags replace parts of the installed configuration. A command adds those it uses.
type configFlags struct {
	scheduler, wattpack string
	// prometheus is nil unless the flag was given.
	prometheus *string
}

func (c *configFlags) addScheduler(flags *pflag.FlagSet) {
	flags.StringVar(&c.scheduler, "config", "", "Use this scheduler.yaml `FILE` in place of the installed one")
}

func (c *configFlags) addWattpack(flags *pflag.FlagSet) {
	flags.StringVar(&c.wattpack, "wattpack-config", "", "Use this wattpack.yaml `FILE` in place of the installed one")
}

func (c *configFlags) addPrometheus(flags *pflag.FlagSet) {
	flags.Func("prometheus-url", "Ask the Prometheus at this `URL` in place of the configured one; \"\" for none", func(text string) error {
		if text != "" && !isWebAddress(text) {
			return errors.New("want an address that starts with http:// or https://")
		}
		c.prometheus = &text
		return nil
	})
}

func isWebAddress(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return false
	}
	return u.Scheme == "http" || u.Scheme == "https"
}

// files returns the files that the flags name, and for the rest the cluster's or, if that
// is nil or has none, the shipped ones.
func (a *app) files(ctx context.Context, flags *configFlags, cluster *live.Cluster) (files live.Files, err error) {
	if cluster == nil {
		files = live.ShippedFiles()
	} else {
		files, err = cluster.Files(ctx)
	}
	if err != nil {
		return files, err
	}
	if err := a.replace(&files.Scheduler, flags.scheduler); err != nil {
		return files, err
	}
	err = a.replace(&files.Wattpack, flags.wattpack)
	return files, err
}

func (a *app) replace(file *live.File, path string) error {
	if path == "" {
		return nil
	}
	data, err := objects.ReadFile(path, a.In)
	*file = live.File{Name: objects.NameOf(path), Origin: live.Local, Data: data}
	return err
}

// settings loads wattpack.yaml, and applies --prometheus-url.
func (c *configFlags) settings(files live.Files) (*apis.Configuration, error) {
	settings, err := files.Settings()
	if err == nil && c.prometheus != nil {
		settings.Telemetry.Prometheus.URL = *c.prometheus
	}
	return settings, err
}

// settings loads wattpack.yaml, for a command that needs no other file.
func (a *app) settings(ctx context.Context, flags *configFlags, cluster *live.Cluster) (*apis.Configuration, error) {
	files, err := a.files(ctx, flags, cluster)
	if err != nil {
		return nil, err
	}
	return flags.settings(files)
}

// observe returns a cluster's nodes, pods and telemetry.
func (a *app) observe(ctx context.Context, flags *configFlags, cluster *live.Cluster, files live.Files) (*live.State, error) {
	settings, err := flags.settings(files)
	if err != nil {
		return nil, err
	}
	state, err := cluster.State(ctx)
	if err != nil {
		return nil, err
	}
	if files.Absent != "" {
		state.Notef("%s, so the shipped configuration stands in.", files.Absent)
	}
	_, err = cluster.Measure(ctx, state, settings.Telemetry, a.clock.Now())
	return state, err
}

// stdinOnce refuses a command line on which several files are standard input.
func stdinOnce(paths ...string) error {
	readers := 0
	for _, path := range paths {
		if path == objects.Stdin {
			readers++
		}
	}
	if readers > 1 {
		return usagef("only one file can be - (standard input)")
	}
	return nil
}
