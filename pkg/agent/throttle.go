package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/klog/v2"

	"github.com/wattpack/wattpack/internal/atomicfile"
)

// A Throttle caps CPU frequency through scaling_max_freq, the one control that every cpufreq
// driver has.
type Throttle struct {
	// Dir holds the policy directories, and is empty to leave the CPU alone.
	Dir string
	// StateFile holds the earlier caps while they are lowered, so that they can be restored
	// after a crash. It should not outlive a boot, as the caps do not.
	StateFile string
	Log       klog.Logger

	lowered bool
	// loggedCapped keeps the log to one line about policies that are left alone.
	loggedCapped bool
}

// Lower caps every policy at its lowest frequency, but for those that are capped already.
//
// scaling_max_freq reads the limit in effect, so a thermal or firmware cap looks just like the
// user's own. Written back, it would last until a reboot. Such a policy is therefore left alone
// until a later call finds the cap gone.
func (t *Throttle) Lower() error {
	if t.Dir == "" {
		return nil
	}
	// Caps left by a crash must not be saved as the earlier ones.
	if !t.lowered {
		if err := t.Restore(); err != nil {
			return err
		}
	}
	policies := readPolicies(t.Dir)
	if len(policies) == 0 && !t.lowered {
		t.Log.Info("This machine has no cpufreq, so its CPU is not slowed", "directory", t.Dir)
		t.Dir = ""
		return nil
	}
	earlier, err := t.load()
	if err != nil {
		return err
	}
	lowest := map[string]string{}
	for _, p := range policies {
		switch {
		case earlier[p.name] != "": // lowered by an earlier call
		case p.limit >= p.top:
			earlier[p.name] = strconv.Itoa(p.limit)
			lowest[p.name] = strconv.Itoa(p.lowest)
		case !t.loggedCapped:
			t.loggedCapped = true
			t.Log.Info("A CPU is not slowed while something else caps its frequency", "policy", p.name, "capKHz", p.limit, "topKHz", p.top)
		}
	}
	if len(lowest) == 0 {
		return nil
	}
	if err := t.save(earlier); err != nil {
		return err
	}
	t.lowered = true
	return t.write(lowest)
}

// A policy is the frequencies of a group of CPUs, in kHz.
type policy struct {
	name string
	// limit is the cap in effect, and top what that is when nothing lowers it.
	lowest, limit, top int
}

func readPolicies(dir string) []policy {
	paths, _ := filepath.Glob(filepath.Join(dir, "policy*"))
	var policies []policy
	for _, path := range paths {
		p := policy{
			name:   filepath.Base(path),
			lowest: highestIn(path, "scaling_min_freq"),
			limit:  highestIn(path, "scaling_max_freq"),
			// Where a driver has a table, cpuinfo_max_freq may be a boost that the limit never shows.
			top: cmp.Or(highestIn(path, "scaling_available_frequencies"), highestIn(path, "cpuinfo_max_freq")),
		}
		if p.lowest > 0 && p.limit > 0 { // the policy of an offline CPU cannot be read
			policies = append(policies, p)
		}
	}
	return policies
}

// highestIn returns the highest frequency that a policy's file lists, or 0 if it cannot be read.
func highestIn(dir, file string) (highest int) {
	text, _ := os.ReadFile(filepath.Join(dir, file))
	for word := range strings.FieldsSeq(string(text)) {
		kHz, _ := strconv.Atoi(word)
		highest = max(highest, kHz)
	}
	return highest
}

// Restore puts back the caps that Lower, in this process or an earlier one, replaced.
func (t *Throttle) Restore() error {
	if t.Dir == "" {
		return nil
	}
	earlier, err := t.load()
	if err != nil || len(earlier) == 0 {
		return err
	}
	t.lowered = false
	if err := t.write(earlier); err != nil {
		return err
	}
	return os.Remove(t.StateFile)
}

// load returns the earlier cap of each policy that is lowered now.
func (t *Throttle) load() (map[string]string, error) {
	earlier := map[string]string{}
	data, err := os.ReadFile(t.StateFile)
	if err == nil {
		err = json.Unmarshal(data, &earlier)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the frequencies to restore, in %s: %w", t.StateFile, err)
	}
	return earlier, nil
}

func (t *Throttle) save(caps map[string]string) error {
	data, err := json.Marshal(caps)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(t.StateFile), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(t.StateFile, data, 0o600)
}

// write sets the cap of each policy. It passes over one that has gone, which would otherwise fail every later
// Restore.
func (t *Throttle) write(caps map[string]string) (errs error) {
	for policy, kHz := range caps {
		err := os.WriteFile(filepath.Join(t.Dir, policy, "scaling_max_freq"), []byte(kHz), 0o600)
		if !errors.Is(err, fs.ErrNotExist) {
			errs = errors.Join(errs, err)
		}
	}
	return errs
}
