package cluster

import (
	"path/filepath"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Attach returns the Cluster for a control plane that the caller runs, and keeps its files in dir.
// The caller ends that control plane itself, and must not call Stop.
func Attach(dir string, admin *rest.Config) (*Cluster, error) {
	client, err := kubernetes.NewForConfig(admin)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Client: client, Config: admin, Kubeconfig: filepath.Join(dir, "admin.kubeconfig"), plan: Plan{Dir: dir}}
	return c, WriteKubeconfig(c.Kubeconfig, admin)
}
