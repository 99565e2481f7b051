# A node's pid 1. It starts in new mount, pid, uts and ipc namespaces, inside the node's network
# namespace and cgroups, in the node's folder. Its arguments are the cgroup hierarchies.
set -euo pipefail
hostname "$NODE"

# Mounted afresh, these show the node's own network and cgroups.
umount --lazy /sys
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
for hierarchy; do
  dir=/sys/fs/cgroup/${hierarchy#name=}
  mkdir "$dir"
  mount -t cgroup -o "$hierarchy" cgroup "$dir"
done

mount --bind cpus /sys/devices/system/cpu/online
mount --bind meminfo /proc/meminfo
mount --bind boot_id /proc/sys/kernel/random/boot_id
# The kubelet insists on these values, which belong to the whole machine. It reads copies.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  copy=sysctl/${setting%=*}
  mkdir -p "${copy%/*}"
  echo "${setting#*=}" >"$copy"
  mount --bind "$copy" "/proc/sys/${setting%=*}"
done

# On the root filesystem only the node's own folders stay writable, even for a hostPath volume.
mount --bind "$PWD" "$PWD"
cd "$PWD"
for dir in /run /var/lib /var/log; do
  mkdir -p "root$dir"
  mount --bind "root$dir" "$dir"
done
mount -o remount,bind,ro /
mount -o remount,bind,ro /sys
mount --make-rshared /
export TMPDIR=/run/tmp
mkdir "$TMPDIR"

containerd --config containerd.toml &>>/var/log/containerd.log &
until [[ -S /run/containerd/containerd.sock ]]; do
  kill -0 $!
  sleep 0.1
done
if [[ ! -e imported ]]; then
  for archive in ../*.tar; do
    ctr --namespace k8s.io images import "$archive"
  done
  touch imported
fi

kubelet --config kubelet.yaml --kubeconfig "../$NODE.kubeconfig" --node-ip "$ADDRESS" --node-labels "$LABELS" \
  &>>/var/log/kubelet.log &
kube-proxy --kubeconfig ../kube-proxy.kubeconfig --cluster-cidr "$PODS" --conntrack-max-per-core 0 \
  --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0 --oom-score-adj 0 \
  &>>/var/log/kube-proxy.log &
ln -sfn /proc/1 procfs/1
prometheus-node-exporter --path.procfs "$PWD/procfs" --web.disable-exporter-metrics --collector.disable-defaults \
  --collector.cpu --collector.meminfo --collector.uname --collector.filesystem \
  --collector.filesystem.mount-points-exclude '^/.' --collector.filesystem.fs-types-exclude '^$' \
  &>>/var/log/node-exporter.log &

# The node goes down with any of its daemons, rather than run on half broken.
wait -n || true
tail -n 15 /var/log/*.log
