package rig

import "context"

const etcdURL = "http://127.0.0.1:2379"

// The controller manager and scheduler hold no Lease: nothing would restart them if they lost it
// while the API server is away.
func (r *Rig) startControlPlane(ctx context.Context) error {
	// Without fsync, a busy disk cannot make etcd time out.
	if _, err := startDaemon(r.Dir, "etcd", "etcd", "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL, "--listen-peer-urls=http://127.0.0.1:2380"); err != nil {
		return err
	}
	if err := r.RestartAPIServer(ctx); err != nil {
		return err
	}
	if _, err := startDaemon(r.Dir, "kube-controller-manager", "kube-controller-manager",
		"--kubeconfig=kube-controller-manager.kubeconfig", "--leader-elect=false", "--secure-port=0",
		"--use-service-account-credentials", "--service-account-private-key-file=service-account.key",
		"--root-ca-file=serving.crt", "--flex-volume-plugin-dir=volume-plugins",
		"--node-monitor-period=2s", "--node-monitor-grace-period=30s", "--kube-api-qps=100", "--kube-api-burst=200",
	); err != nil {
		return err
	}
	_, err := startDaemon(r.Dir, "kube-scheduler", "kube-scheduler",
		"--kubeconfig=kube-scheduler.kubeconfig", "--leader-elect=false", "--secure-port=0")
	return err
}

// RestartAPIServer kills the API server, starts it again and waits until it is ready.
func (r *Rig) RestartAPIServer(ctx context.Context) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.apiServer.kill()
	r.apiServer, err = startDaemon(r.Dir, "kube-apiserver", "kube-apiserver",
		"--etcd-servers="+etcdURL,
		"--bind-address="+BridgeAddress, "--advertise-address="+BridgeAddress, "--secure-port=16443",
		"--service-cluster-ip-range="+serviceCIDR,
		"--tls-cert-file=serving.crt", "--tls-private-key-file=serving.key",
		"--token-auth-file=tokens.csv", "--client-ca-file=client.crt",
		"--requestheader-client-ca-file=serving.crt", "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User",
		"--authorization-mode=Node,RBAC", "--enable-admission-plugins=NodeRestriction,PodSecurity",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=service-account.key", "--service-account-signing-key-file=service-account.key",
		"--kubelet-client-certificate=client.crt", "--kubelet-client-key=client.key",
		"--kubelet-preferred-address-types=InternalIP",
		"--allow-privileged=true",
	)
	if err != nil {
		return err
	}
	return r.apiServer.await(ctx, "the API server to be ready", func(ctx context.Context) bool {
		return r.Cluster.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil
	})
}
