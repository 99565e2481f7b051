# Usage: janitor.sh SCRATCH CGROUP...
# Waits for the end of its input, then removes the scratch folder and the cgroups.
scratch=$1
shift
cat >/dev/null

remove() {
  local group
  for group; do
    [[ -d $group ]] || continue
    # runc freezes a container for a moment now and then, and a frozen process cannot die.
    find "$group" -name freezer.state -exec sh -c 'echo THAWED | tee "$@"' thaw {} +
    find "$group" -depth -type d -delete || busy=true
  done
  ! $busy && rm -rf --one-file-system "$scratch"
}

# A cgroup is busy until the last of its killed processes has gone.
for _ in {1..600}; do
  busy=false
  remove "$@" &>/dev/null && exit
  sleep 0.1
done
echo "rig: could not remove all of: $scratch $*" >&2
exit 1
