package driver_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wattpack/wattpack/pkg/power/driver"
)

func TestRedfishStopsOnlyTheNodesOwnSystem(t *testing.T) {
	const zeros, ones = "00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"
	for _, c := range []struct {
		system, node string
		stops        bool
	}{
		{strings.ToUpper(uuid), uuid, true},
		{"33221100-5544-7766-8899-aabbccddeeff", uuid, true},
		{"00112233-4455-6677-8899-aabbccddee00", uuid, false},
		{uuid, "", false},
		{"", "", false},
		{zeros, zeros, false},
		{ones, ones, false},
		{"00020003-0004-0005-0006-000700080009", "03000200-0400-0500-0006-000700080009", false},
	} {
		t.Run(c.system+" "+c.node, func(t *testing.T) {
			m := (&machine{uuid: c.system, state: "On"}).start(t)
			err := driver.Shutdown(t.Context(), m.redfish(""), m.secrets, nodeWith(c.node))
			if c.stops && err == nil {
				m.wantCalls(t, "1 GracefulShutdown")
				return
			}
			if wantError(t, err, "UUID"); c.stops {
				t.Error(err)
			}
			m.wantCalls(t)
		})
	}
}

// The machine accepts each reset and does nothing, so only its PowerState may count.
func TestRedfishGoesByThePowerState(t *testing.T) {
	for state, want := range map[string]string{"On": "1 GracefulShutdown", "PoweringOn": "1 GracefulShutdown", "Off": "1 On", "PoweringOff": "1 On"} {
		t.Run(state, func(t *testing.T) {
			m := (&machine{uuid: uuid, state: state, inert: true}).start(t)
			d := m.redfish("")
			shutdownErr := driver.Shutdown(t.Context(), d, m.secrets, nodeWith(uuid))
			off, finishErr := driver.Finish(t.Context(), d, m.secrets)
			if err := errors.Join(shutdownErr, finishErr, driver.On(t.Context(), d, m.secrets)); err != nil || off != (state == "Off") {
				t.Errorf("off is %t, with %v", off, err)
			}
			m.wantCalls(t, want)
		})
	}
}

func TestRedfishNeverGuessesTheSystem(t *testing.T) {
	for _, c := range []struct{ sibling, system, wantErr string }{
		{"2", "2", ""},
		{"broken", "1", ""},
		{"2", "", `set system to one of ["1" "2"]`},
		{"2", "3", `set system to one of ["1" "2"]`},
		{"broken", "", "503"},
	} {
		t.Run(c.sibling+" "+c.system, func(t *testing.T) {
			m := (&machine{state: "Off", siblings: []string{c.sibling}}).start(t)
			m.endpoint.URL += "/redfish/v1/"
			err := driver.On(t.Context(), m.redfish(c.system), m.secrets)
			if c.wantErr != "" {
				wantError(t, err, c.wantErr)
				m.wantCalls(t)
			} else if m.wantCalls(t, c.system+" On"); err != nil {
				t.Error(err)
			}
		})
	}
}
