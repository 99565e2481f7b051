package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
)

const (
	// ControllerName names the controller's program, its ServiceAccount and its Lease.
	ControllerName = "wattpack-controller"
	// ControllerPod is the pod the controller is told it runs in, which its own Events regard.
	ControllerPod = "wattpack-controller-0"
)

// ControllerOptions vary a run of the controller.
type ControllerOptions struct {
	// Config is the content of the --wattpack-config file. If empty, there is no Prometheus.
	Config []byte
	// Flags are added last.
	Flags []string
}

// Controller is a running wattpack-controller.
type Controller struct {
	*Process
	// ConfigFile is the --wattpack-config file.
	ConfigFile           string
	metricsURL, readyURL string
}

// StartController starts the program at path, on loopback and under its shipped roles,
// without waiting for it.
func (c *Cluster) StartController(ctx context.Context, path string, options ControllerOptions) (*Controller, error) {
	dir, err := os.MkdirTemp(c.plan.Dir, "controller-")
	if err != nil {
		return nil, err
	}
	ports, err := FreePorts(2)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := c.KubeconfigFor(ctx, Namespace, ControllerName)
	if err != nil {
		return nil, err
	}
	controller := &Controller{
		ConfigFile: filepath.Join(dir, "wattpack.yaml"),
		metricsURL: loopbackURL("http", ports[0]) + "/metrics",
		readyURL:   loopbackURL("http", ports[1]) + "/readyz",
	}
	if err := controller.WriteConfig(options.Config); err != nil {
		return nil, err
	}
	controller.Process, err = StartProcess(Command{
		Path: path,
		Args: append([]string{
			"--kubeconfig=" + kubeconfig,
			"--wattpack-config=" + controller.ConfigFile,
			"--state-dir=" + dir,
			fmt.Sprintf("--metrics-bind-address=%s:%d", loopback, ports[0]),
			fmt.Sprintf("--health-probe-bind-address=%s:%d", loopback, ports[1]),
		}, options.Flags...),
		Env: []string{"POD_NAME=" + ControllerPod, "POD_NAMESPACE=" + Namespace, "POD_UID=" + filepath.Base(dir)},
	})
	return controller, err
}

// RunController starts the controller on the terms of Run, and waits until it is ready.
func (f *Fixture) RunController(options ControllerOptions) *Controller {
	f.t.Helper()
	controller, err := f.StartController(f.t.Context(), f.Program(ControllerName), options)
	f.Must(err)
	f.adopt(controller.Process)
	f.Must(controller.WaitReady(f.t.Context()))
	return controller
}

// WaitReady returns once the controller has polled its telemetry. It may not lead yet.
func (c *Controller) WaitReady(ctx context.Context) error {
	return Wait(ctx, "the controller to be ready", func(ctx context.Context) (bool, error) {
		if c.Exited() {
			return false, errors.New("it exited")
		}
		_, err := c.get(ctx, c.readyURL)
		return err == nil, nil
	})
}

// Metrics fetches /metrics.
func (c *Controller) Metrics(ctx context.Context) (string, error) { return c.get(ctx, c.metricsURL) }

// WriteConfig replaces the --wattpack-config file atomically, as the kubelet does.
func (c *Controller) WriteConfig(content []byte) error {
	return replaceFile(c.ConfigFile, content)
}

func (*Controller) get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", url, response.Status)
	}
	return string(body), err
}
