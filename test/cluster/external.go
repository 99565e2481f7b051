package cluster

import (
	"context"
	"fmt"
	"path/filepath"
)

// External is the [Backend] that runs the etcd and kube-apiserver programs at the given paths.
func External(etcdPath, apiServerPath string) Backend {
	return func(ctx context.Context, plan Plan) error {
		etcd, err := StartProcess(Command{Path: etcdPath, Args: []string{
			"--data-dir=" + filepath.Join(plan.Dir, "etcd"),
			"--listen-client-urls=" + plan.EtcdClientURL,
			"--advertise-client-urls=" + plan.EtcdClientURL,
			"--listen-peer-urls=" + plan.EtcdPeerURL,
			"--initial-advertise-peer-urls=" + plan.EtcdPeerURL,
			"--initial-cluster=default=" + plan.EtcdPeerURL,
		}})
		if err != nil {
			return err
		}
		defer etcd.Stop()

		apiServer, err := StartProcess(Command{Path: apiServerPath, Args: plan.APIServerFlags})
		if err != nil {
			return err
		}
		defer apiServer.Stop()

		select {
		case <-ctx.Done():
			return nil
		case <-etcd.done:
			return fmt.Errorf("etcd exited:\n%s", etcd.Log())
		case <-apiServer.done:
			return fmt.Errorf("kube-apiserver exited:\n%s", apiServer.Log())
		}
	}
}
