#!/usr/bin/env bash
# Installs the programs that `make lint` and `make e2e` need: from conda-forge into
# $WATTPACK_TOOLS/TOOL/bin, and from Debian, which takes root. Whatever is already there is left alone.
#
# Usage: hack/install-tools.sh [golangci-lint | helm | servers | nodes | kubernetes-VERSION]...
# With no arguments: the linter, Helm 3 and 4, the servers, what the rig's nodes run, and each version in $WATTPACK_KUBERNETES.
set -euo pipefail

readonly golangci_lint_version=2.12.2
readonly helm_version=4.2.0
readonly helm3_version=3.16.4
readonly tools=${WATTPACK_TOOLS:-$HOME/.cache/wattpack}

# conda_install TOOL PACKAGE...
conda_install() {
  local prefix=$tools/$1 action=create
  shift
  if ! command -v micromamba >/dev/null; then
    echo "$0: micromamba is not on PATH, and is needed to install $*." >&2
    echo "Install it (https://mamba.readthedocs.io), or put those programs in $prefix/bin yourself." >&2
    exit 1
  fi
  if [[ -d $prefix/conda-meta ]]; then
    action=install
  fi
  echo "Installing $* in $prefix"
  micromamba "$action" --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@"
}

# conda-forge's build calls itself "(devel)", so its version comes from the package
# record. A linter put there by hand has no record and is taken as it is.
ensure_linter() {
  local prefix=$tools/golangci-lint
  local records=("$prefix/conda-meta/golangci-lint-$golangci_lint_version"-*.json)
  if [[ ! -x $prefix/bin/golangci-lint || (-d $prefix/conda-meta && ! -e ${records[0]}) ]]; then
    conda_install golangci-lint "golangci-lint=$golangci_lint_version"
  fi
}

# ensure_kubernetes VERSION
ensure_kubernetes() {
  local bin=$tools/kubernetes-$1/bin
  if [[ ! -x $bin/kube-apiserver || ! -x $bin/kubectl ]]; then
    conda_install "kubernetes-$1" "kubernetes-server=$1" "kubernetes-client=$1"
  fi
}

# ensure_debian PROGRAM:PACKAGE...
# PROGRAM may be any path that only that package installs.
ensure_debian() {
  local pair missing=()
  for pair; do
    [[ $pair == /* && -e ${pair%%:*} ]] || command -v "${pair%%:*}" >/dev/null || missing+=("${pair##*:}")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    echo "$0: install these Debian packages, or their equivalents: ${missing[*]}" >&2
    exit 1
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

if (($# == 0)); then
  set -- golangci-lint helm servers nodes
  for version in ${WATTPACK_KUBERNETES:-1.32.3 1.34.3}; do
    set -- "$@" "kubernetes-$version"
  done
fi

for tool; do
  if [[ $tool == golangci-lint ]]; then
    ensure_linter
  elif [[ $tool == helm ]]; then
    [[ -x $tools/helm/bin/helm ]] || conda_install helm "kubernetes-helm=$helm_version"
    [[ -x $tools/helm3/bin/helm ]] || conda_install helm3 "kubernetes-helm=$helm3_version"
  elif [[ $tool == servers ]]; then
    ensure_debian etcd:etcd-server prometheus:prometheus prometheus-node-exporter:prometheus-node-exporter ipmi_sim:openipmi
  elif [[ $tool == nodes ]]; then
    ensure_debian containerd:containerd runc:runc /usr/lib/cni/bridge:containernetworking-plugins \
      ip:iproute2 iptables:iptables /usr/share/doc/busybox-static:busybox-static
  elif [[ $tool =~ ^kubernetes-([0-9]+\.[0-9]+\.[0-9]+)$ ]]; then
    ensure_kubernetes "${BASH_REMATCH[1]}"
  else
    echo "$0: unknown tool '$tool': want golangci-lint, helm, servers, nodes or kubernetes-VERSION, such as kubernetes-1.34.3" >&2
    exit 2
  fi
done
