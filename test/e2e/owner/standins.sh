# Stands in for MicroK8s, and keeps what make writes out of the owner's own folders.

microk8s() {
	case "$*" in
	kubectl\ *) KUBECONFIG=$RIG_KUBECONFIG "$@" ;;
	helm3\ *) "$HELM3" --kubeconfig "$RIG_KUBECONFIG" "${@:2}" ;;
	config) cat "$RIG_KUBECONFIG" ;;
	"images import") cat >"$HOME/import.tar" ;; # The test then loads it into every node.
	"enable observability"*) microk8s kubectl get namespace observability ;; # The rig starts with it.
	"enable rbac") ;; # And with that.
	"addons repo add wattpack "*) add_repository "${@:5}" ;;
	"enable wattpack"* | "disable wattpack"*) run_addon "$1" "${@:3}" ;;
	*) echo "the rig has no stand-in for: microk8s $*" >&2 && return 1 ;;
	esac
}
export -f microk8s

# add_repository FOLDER [--force] copies where MicroK8s clones, so that uncommitted edits are tested too.
add_repository() {
	local clone=$HOME/snap/addons/wattpack
	if [ "${2-}" = --force ]; then
		rm -rf "$clone"
	fi
	mkdir -p "$HOME/snap/addons" && mkdir "$clone" && cp -R "$1"/{addons.yaml,addons,charts,manifests} "$clone"
}

# run_addon ACTION ARGUMENT... skips an addon that is in that state already, as MicroK8s does. The script gets
# the snap's wrappers, and neither `microk8s` nor a kubeconfig.
run_addon() {
	local snap=$HOME/snap state=disable sign
	sign=$(awk '$1 == "check_status:" { print $2 }' "$snap/addons/wattpack/addons.yaml") || return
	if [[ $(microk8s kubectl get all -A) == *"$sign"* ]]; then
		state=enable
	fi
	if [ "$state" = "$1" ]; then
		echo "Addon wattpack/wattpack is already $1d"
		return
	fi
	printf '#!/bin/sh\nexec kubectl --kubeconfig "$RIG_KUBECONFIG" "$@"\n' >"$snap/microk8s-kubectl.wrapper"
	printf '#!/bin/sh\nexec "$HELM3" --kubeconfig "$RIG_KUBECONFIG" "$@"\n' >"$snap/microk8s-helm3.wrapper"
	chmod +x "$snap"/*.wrapper
	(unset -f microk8s && SNAP=$snap KUBECONFIG='' "$snap/addons/wattpack/addons/wattpack/$1" "${@:2}")
}

make() {
	local home=$HOME
	if [ ! -e "$home/made-$1" ]; then
		HOME=$REAL_HOME command make -C "$REPOSITORY" "$@" IMAGE_DIR="$home/dist" && touch "$home/made-$1"
	fi
}
