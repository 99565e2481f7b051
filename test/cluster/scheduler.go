package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"sigs.k8s.io/yaml"

	"github.com/wattpack/wattpack/internal/atomicfile"
	"github.com/wattpack/wattpack/manifests"
)

const (
	// SchedulerName names both the scheduler's program and its ServiceAccount.
	SchedulerName = "wattpack-scheduler"
	// SchedulerPod is the pod the scheduler is told it runs in, which its own Events regard.
	SchedulerPod = "wattpack-scheduler-0"
)

// SchedulerOptions vary a run of the scheduler. The zero value runs it as shipped.
type SchedulerOptions struct {
	// Config is the content of the --config file. If nil, the flag is left out.
	Config []byte
	// WattpackConfig is the content of the --wattpack-config file. If nil, the flag is left
	// out and the scheduler names no Prometheus. It must name none beyond loopback.
	WattpackConfig []byte
	// QPSModel is the content of the --qps-model file. If nil, the file is missing, as it is
	// without its ConfigMap.
	QPSModel []byte
	// Kubeconfig replaces the one for the scheduler's ServiceAccount.
	Kubeconfig string
	// StateDir lets two runs share their state, as restarts of one pod's container do.
	StateDir string
	// Flags are added last.
	Flags []string
}

// Scheduler is a running wattpack-scheduler.
type Scheduler struct {
	*Process
	// ConfigFile is the --config file.
	ConfigFile string
	// WattpackConfigFile is the --wattpack-config file.
	WattpackConfigFile string
	// QPSModelFile is the --qps-model file.
	QPSModelFile string
	server       rest.Interface
}

// StartScheduler starts the program at path without waiting for it. Every run goes through
// here, so this is the place to keep the scheduler's default addresses on loopback.
func (c *Cluster) StartScheduler(ctx context.Context, path string, options SchedulerOptions) (*Scheduler, error) {
	dir, err := os.MkdirTemp(c.plan.Dir, "scheduler-")
	if err != nil {
		return nil, err
	}
	ports, err := FreePorts(1)
	if err != nil {
		return nil, err
	}
	options.StateDir = cmp.Or(options.StateDir, filepath.Join(dir, "state"))
	if err := os.MkdirAll(options.StateDir, 0o700); err != nil {
		return nil, err
	}
	if options.Kubeconfig == "" {
		if options.Kubeconfig, err = c.KubeconfigFor(ctx, Namespace, SchedulerName); err != nil {
			return nil, err
		}
	}
	anonymous := rest.AnonymousClientConfig(c.Config)
	anonymous.Host = loopbackURL("https", ports[0])
	client, err := kubernetes.NewForConfig(anonymous)
	if err != nil {
		return nil, err
	}

	s := &Scheduler{
		ConfigFile: filepath.Join(dir, "scheduler.yaml"), WattpackConfigFile: filepath.Join(dir, "wattpack.yaml"),
		QPSModelFile: filepath.Join(dir, "model.json"), server: client.Discovery().RESTClient(),
	}
	fileFlags, err := s.writeFiles(options)
	if err != nil {
		return nil, err
	}
	s.Process, err = StartProcess(Command{
		Path: path,
		Args: slices.Concat(c.schedulerFlags(options, ports[0]), fileFlags, options.Flags),
		Env:  []string{"POD_NAME=" + SchedulerPod, "POD_NAMESPACE=" + Namespace, "POD_UID=" + filepath.Base(dir)},
	})
	return s, err
}

// writeFiles writes the configuration files that options hold, and returns the flags that name them.
func (s *Scheduler) writeFiles(options SchedulerOptions) (flags []string, err error) {
	if options.Config != nil {
		flags, err = append(flags, "--config="+s.ConfigFile), s.WriteConfig(options.Config)
	}
	if options.WattpackConfig != nil && err == nil {
		flags, err = append(flags, "--wattpack-config="+s.WattpackConfigFile), s.WriteWattpackConfig(options.WattpackConfig)
	}
	if options.QPSModel != nil && err == nil {
		err = s.WriteQPSModel(options.QPSModel)
	}
	return append(flags, "--qps-model="+s.QPSModelFile), err
}

func (c *Cluster) schedulerFlags(options SchedulerOptions, port int) []string {
	return []string{
		"--kubeconfig=" + options.Kubeconfig,
		// In a pod these two use the ServiceAccount as well, so the roles must cover them.
		"--authentication-kubeconfig=" + options.Kubeconfig,
		"--authorization-kubeconfig=" + options.Kubeconfig,
		"--authentication-skip-lookup=true", // As in the Deployment.
		"--state-dir=" + options.StateDir,
		"--bind-address=" + loopback,
		fmt.Sprintf("--secure-port=%d", port),
		"--tls-cert-file=" + c.plan.certFile(),
		"--tls-private-key-file=" + c.plan.keyFile(),
		"--authorization-always-allow-paths=/metrics,/readyz",
	}
}

// WaitReady returns once the scheduler has seen every node and pod that existed when it started.
func (s *Scheduler) WaitReady(ctx context.Context) error {
	return Wait(ctx, "the scheduler to be ready", func(ctx context.Context) (bool, error) {
		if s.Exited() {
			return false, errors.New("it exited")
		}
		_, err := s.Get(ctx, "/readyz")
		return err == nil, nil
	})
}

// Get fetches /metrics or /readyz from the scheduler.
func (s *Scheduler) Get(ctx context.Context, path string) (string, error) {
	body, err := s.server.Get().AbsPath(path).MaxRetries(0).DoRaw(ctx)
	return string(body), err
}

// WriteConfig replaces the --config file atomically, as the kubelet does when a ConfigMap changes.
func (s *Scheduler) WriteConfig(content []byte) error { return replaceFile(s.ConfigFile, content) }

// WriteWattpackConfig does the same for the --wattpack-config file.
func (s *Scheduler) WriteWattpackConfig(content []byte) error {
	return replaceFile(s.WattpackConfigFile, content)
}

// WriteQPSModel does the same for the --qps-model file.
func (s *Scheduler) WriteQPSModel(content []byte) error { return replaceFile(s.QPSModelFile, content) }

func replaceFile(path string, content []byte) error {
	return atomicfile.Write(path, content, 0o600)
}

// EditedConfig returns the shipped scheduler.yaml with an edit applied.
func EditedConfig(edit func(*configv1.KubeSchedulerConfiguration)) ([]byte, error) {
	var config configv1.KubeSchedulerConfiguration
	if err := yaml.UnmarshalStrict(manifests.SchedulerConfig, &config); err != nil {
		return nil, fmt.Errorf("reading the shipped scheduler.yaml: %w", err)
	}
	edit(&config)
	return yaml.Marshal(config)
}
