package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/wattpack/wattpack/manifests"
	"github.com/wattpack/wattpack/pkg/apis"
)

type options struct {
	kubeconfig, node, bootIDFile, hostRoot, cpufreqDir, stateDir string
	systemd                                                      bool
	command                                                      []string
}

// NewCommand returns the wattpack-agent command. By default it touches nothing on its host:
// each power needs its flag.
func NewCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use: apis.AgentName, Version: manifests.Version(), Args: cobra.NoArgs, SilenceUsage: true, SilenceErrors: true,
		Long:    "wattpack-agent powers off its own node when the controller asks, wakes its neighbours\nby Wake-on-LAN, and slows the CPU of an idle node that has opted in.",
		Example: "  wattpack-agent --node rack-3 --power-off-by-systemd",
		RunE:    func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), o) },
	}
	cmd.SetVersionTemplate(fmt.Sprintln(apis.AgentName, "{{.Version}}"))
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "Path to a kubeconfig file. In a pod, its ServiceAccount is the default.")
	flags.StringVar(&o.node, "node", os.Getenv("NODE_NAME"), "Name of the Node that this host is. NODE_NAME by default.")
	flags.StringVar(&o.bootIDFile, "boot-id-file", "/proc/sys/kernel/random/boot_id", "File that holds the boot ID which the kubelet reports.")
	flags.StringVar(&o.hostRoot, "host-root", "/proc/1/root", "The host's root directory, in which a package upgrade's lock is looked for.")
	flags.BoolVar(&o.systemd, "power-off-by-systemd", false, "Power off by signalling the host's systemd, which needs the host's PID namespace.")
	flags.StringArrayVar(&o.command, "power-off-command", nil, "Power off by running this instead. Repeat it for each argument; no shell is involved.")
	flags.StringVar(&o.cpufreqDir, "cpufreq-dir", "", "The host's /sys/devices/system/cpu/cpufreq. Without it, no CPU is slowed.")
	flags.StringVar(&o.stateDir, "state-dir", "", "Directory that outlives the agent but not a boot, for the frequencies to restore.")
	cmd.MarkFlagsRequiredTogether("cpufreq-dir", "state-dir")
	return cmd
}

func run(ctx context.Context, o options) error {
	if o.node == "" {
		return errors.New("pass --node, or set NODE_NAME")
	}
	a := &Agent{
		Clock: clock.RealClock{}, Wake: SendMagicPacket,
		CPU: &Throttle{Dir: o.cpufreqDir, StateFile: filepath.Join(o.stateDir, "frequencies.json"), Log: klog.Background()},
	}
	// Restore the CPU first. Any later step may fail, as it may have in the run that left the CPU slowed.
	if err := a.CPU.Restore(); err != nil {
		klog.ErrorS(err, "Could not restore the CPU's frequency")
	}
	bootID, err := os.ReadFile(o.bootIDFile)
	if err != nil {
		return fmt.Errorf("--boot-id-file: %w", err)
	}
	a.BootID = strings.TrimSpace(string(bootID))
	if a.BootID == "" {
		return fmt.Errorf("--boot-id-file: %s is empty", o.bootIDFile)
	}
	config, err := clientcmd.BuildConfigFromFlags("", o.kubeconfig)
	if err != nil {
		return err
	}
	w, err := watch(ctx, config, o.node)
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	if powerOff := o.powerOff(); powerOff != nil {
		a.PowerOff = a.confirming(w.fetch, a.acknowledging(powerOff))
	}
	a.packageLock = func() (string, error) { return heldPackageLock(o.hostRoot) }
	a.store = w.storeReport
	a.report = w.lastReport(ctx, a.BootID)
	klog.InfoS("Watching", "version", manifests.Version(), "node", o.node, "bootID", a.BootID)
	return a.Run(ctx, w.view, w.changed)
}

func (o options) powerOff() func(context.Context) error {
	switch {
	case len(o.command) > 0:
		return o.runCommand
	case o.systemd:
		return signalSystemd
	}
	return nil
}

func (o options) runCommand(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, o.command[0], o.command[1:]...)
	cmd.WaitDelay = time.Second // a child of its own may keep the output open
	output, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s: %w: %.200s", o.command[0], err, output)
	// A signal may come of the very shutdown that the command began. A shell then exits with 128 or more, and so does ssh.
	const signalled = 128
	neverRan := cmd.ProcessState == nil
	refused := !neverRan && cmd.ProcessState.ExitCode() > 0 && cmd.ProcessState.ExitCode() < signalled
	if neverRan || refused {
		return fmt.Errorf("%w: %w", errNotStarted, err)
	}
	return err
}

// signalSystemd starts poweroff.target, as `systemctl poweroff` does. The image has no such program.
func signalSystemd(context.Context) error {
	const powerOff = syscall.Signal(38) // SIGRTMIN+4, as glibc numbers it
	if name, err := os.ReadFile("/proc/1/comm"); err != nil || strings.TrimSpace(string(name)) != "systemd" {
		return errors.Join(fmt.Errorf("%w: process 1 is not systemd; use --power-off-command", errNotStarted), err)
	}
	if err := syscall.Kill(1, powerOff); err != nil {
		return fmt.Errorf("%w: %w", errNotStarted, err)
	}
	return nil
}
