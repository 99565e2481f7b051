# Prepares the rig's outer namespaces, and runs its arguments in them.
set -euo pipefail
mount -t tmpfs tmpfs /run
mkdir -p "$TMPDIR"
ip link set lo up
exec "$@"
