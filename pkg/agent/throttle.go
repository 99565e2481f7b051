package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/klog/v2"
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
}

// Lower caps every policy at its lowest frequency.
func (t *Throttle) Lower() error {
	if t.lowered || t.Dir == "" {
		return nil
	}
	// Caps left by a crash must not be saved as the earlier ones.
	if err := t.Restore(); err != nil {
		return err
	}
	policies, _ := filepath.Glob(filepath.Join(t.Dir, "policy*"))
	earlier, lowest := map[string]string{}, map[string]string{}
	for _, policy := range policies {
		high, errHigh := os.ReadFile(filepath.Join(policy, "scaling_max_freq"))
		low, errLow := os.ReadFile(filepath.Join(policy, "scaling_min_freq"))
		if errHigh == nil && errLow == nil { // the policy of an offline CPU cannot be read
			earlier[filepath.Base(policy)], lowest[filepath.Base(policy)] = strings.TrimSpace(string(high)), strings.TrimSpace(string(low))
		}
	}
	if len(earlier) == 0 {
		t.Log.Info("This machine has no cpufreq, so its CPU is not slowed", "directory", t.Dir)
		t.Dir = ""
		return nil
	}
	if err := t.save(earlier); err != nil {
		return err
	}
	t.lowered = true
	return t.write(lowest)
}

// Restore puts back the caps that Lower, in this process or an earlier one, replaced.
func (t *Throttle) Restore() error {
	if t.Dir == "" {
		return nil
	}
	data, err := os.ReadFile(t.StateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var earlier map[string]string
	if err == nil {
		err = json.Unmarshal(data, &earlier)
	}
	if err != nil {
		return fmt.Errorf("the frequencies to restore, in %s: %w", t.StateFile, err)
	}
	t.lowered = false
	if err := t.write(earlier); err != nil {
		return err
	}
	return os.Remove(t.StateFile)
}

func (t *Throttle) save(caps map[string]string) error {
	data, err := json.Marshal(caps)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(t.StateFile), 0o700)
	}
	if err == nil {
		err = os.WriteFile(t.StateFile+".new", data, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(t.StateFile+".new", t.StateFile)
}

// write passes over a policy that has gone, which would otherwise fail every later Restore.
func (t *Throttle) write(caps map[string]string) (errs error) {
	for policy, kHz := range caps {
		if err := os.WriteFile(filepath.Join(t.Dir, policy, "scaling_max_freq"), []byte(kHz), 0o600); !errors.Is(err, fs.ErrNotExist) {
			errs = errors.Join(errs, err)
		}
	}
	return errs
}
