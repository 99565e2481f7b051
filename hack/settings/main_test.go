package main

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestThePageIsCurrent(t *testing.T) {
	t.Chdir("../..")
	want, err := render()
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	if string(page) != want {
		t.Errorf("%s is out of date; run make generate", pagePath)
	}
}

func TestRowsGiveThePathTheDefaultAndTheComment(t *testing.T) {
	t.Chdir("../..")
	page, err := render()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range []string{
		"| `telemetry.interval` | `15s` | The time between polls. |",
		"| `power.maxOffTime` | `168h` |",
		"| `power.nodes[].powerOn.wakeOnLAN.mac` |  |",
		"| `power.keepAwake[].start` |  |", // from an embedded struct
		"| `minFreeDisk` | `2G` |",
	} {
		if !strings.Contains(page, row) {
			t.Errorf("no row starts with %s", row)
		}
	}
}

type unexplained struct {
	Watts int `json:"watts"`
}

func TestASettingWithoutACommentIsRefused(t *testing.T) {
	t.Chdir("../..")
	_, err := settingsOf(reflect.ValueOf(unexplained{Watts: 1}))
	if err == nil || !strings.Contains(err.Error(), "Watts needs a comment") {
		t.Errorf("got %v", err)
	}
}
