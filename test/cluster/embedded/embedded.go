// Package embedded runs the real etcd and kube-apiserver inside the calling process.
// Linking them is slow, so few binaries should import it.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"

	"github.com/spf13/pflag"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"github.com/wattpack/wattpack/test/cluster"
)

// Run is a [cluster.Backend]. Call it once in a process: the API server's feature gates and
// metrics are global. For the same reason it silences klog for the whole process.
func Run(ctx context.Context, plan cluster.Plan) error {
	klog.SetLogger(textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(io.Discard))))

	etcd, err := startEtcd(plan)
	if err != nil {
		return fmt.Errorf("starting etcd: %w", err)
	}
	defer etcd.Close()
	select {
	case <-etcd.Server.ReadyNotify():
	case <-ctx.Done():
		return ctx.Err()
	}

	if err := runAPIServer(ctx, plan.APIServerFlags); err != nil {
		return fmt.Errorf("running kube-apiserver: %w", err)
	}
	return nil
}

func startEtcd(plan cluster.Plan) (*embed.Etcd, error) {
	client, clientErr := url.Parse(plan.EtcdClientURL)
	peer, peerErr := url.Parse(plan.EtcdPeerURL)
	if err := errors.Join(clientErr, peerErr); err != nil {
		return nil, err
	}
	config := embed.NewConfig()
	config.Dir = filepath.Join(plan.Dir, "etcd")
	config.ListenClientUrls, config.AdvertiseClientUrls = []url.URL{*client}, []url.URL{*client}
	config.ListenPeerUrls, config.AdvertisePeerUrls = []url.URL{*peer}, []url.URL{*peer}
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.UnsafeNoFsync = true // The data is thrown away.
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	return embed.StartEtcd(config)
}

// runAPIServer does what upstream's command does, short of taking over signals and logging.
func runAPIServer(ctx context.Context, args []string) error {
	server := options.NewServerRunOptions()
	flags := pflag.NewFlagSet("kube-apiserver", pflag.ContinueOnError)
	for _, set := range server.Flags().FlagSets {
		flags.AddFlagSet(set)
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if err := server.GenericServerRunOptions.ComponentGlobalsRegistry.Set(); err != nil {
		return err
	}
	completed, err := server.Complete(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(completed.Validate()...); err != nil {
		return err
	}
	return app.Run(ctx, completed)
}
