package rig

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/uuid"
)

// joinCgroups moves a shell into each group named before "--", then runs the remaining arguments.
const joinCgroups = `while [ "$1" != -- ]; do echo $$ >"$1/cgroup.procs" || exit; shift; done; shift; exec "$@"`

func (n *Node) boot(ctx context.Context) error {
	groups, err := n.rig.cgroups.create(n.Name, n.cores)
	if err != nil {
		return err
	}
	cores, err := groups.read("cpuset.cpus")
	if err != nil {
		return err
	}
	n.bootID = string(uuid.NewUUID())
	if err := errors.Join(n.writeFiles(cores), n.plugIn(ctx)); err != nil {
		return err
	}
	if n.stopMeter, err = startMeter(filepath.Join(n.dir(), "procfs"), groups, cores); err != nil {
		return err
	}
	n.init, err = startDaemon(n.dir(), "boot", slices.Concat(
		[]string{"sh", "-c", joinCgroups, "join"}, groups.dirs(), []string{"--"},
		[]string{"env", "NODE=" + n.Name, "ADDRESS=" + n.Address, "LABELS=" + n.labels, "PODS=" + podCIDR},
		[]string{"nsenter", "--net=/run/netns/" + n.Name},
		[]string{"unshare", "--mount", "--pid", "--uts", "--ipc", "--cgroup", "--fork", "--kill-child", "--mount-proc"},
		[]string{"bash", "-c", script("boot.sh"), "boot"}, slices.Collect(maps.Keys(groups)),
	)...)
	return err
}

func (n *Node) writeFiles(cores string) error {
	path := func(name string) string { return filepath.Join(n.dir(), name) }
	values := map[string]string{"Dir": n.dir(), "PodCIDR": n.podCIDR, "DNS": BridgeAddress}
	return errors.Join(
		os.MkdirAll(path("cni"), 0o750),
		os.MkdirAll(path("procfs"), 0o750),
		render(path("cni/pods.conflist"), "cni.conflist", values),
		render(path("containerd.toml"), "containerd.toml", values),
		render(path("kubelet.yaml"), "kubelet.yaml", values),
		write(path("boot_id"), n.bootID+"\n"),
		write(path("cpus"), cores+"\n"),
		write(path("meminfo"), meminfo(0)),
	)
}

// plugIn makes the node's network namespace, and joins it to the bridge.
func (n *Node) plugIn(ctx context.Context) error {
	if err := ip(ctx, `netns add %[1]s
		link add %[1]s type veth peer name eth0 address %[2]s netns %[1]s
		link set %[1]s master %[3]s up
		neighbour flush to %[4]s`, n.Name, n.MAC, bridge, n.Address); err != nil {
		return err
	}
	commands := fmt.Sprintf(`link set lo up
		address add %s/24 broadcast + dev eth0
		link set eth0 up
		route add default via %s
`, n.Address, BridgeAddress)
	for _, other := range n.rig.Nodes {
		if other != n {
			commands += fmt.Sprintf("route add %s via %s\n", other.podCIDR, other.Address)
		}
	}
	cmd := exec.CommandContext(ctx, "ip", "-netns", n.Name, "-batch", "-")
	cmd.Stdin = strings.NewReader(commands)
	_, err := output(cmd)
	return err
}
