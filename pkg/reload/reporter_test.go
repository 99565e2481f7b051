package reload

import (
	"strings"
	"testing"

	"k8s.io/client-go/tools/events"
)

func TestNotifyOwnPod(t *testing.T) {
	recorder := events.NewFakeRecorder(2)
	for _, pod := range []string{"", "scheduler-0"} {
		t.Setenv("POD_NAME", pod)
		NotifyOwnPod(recorder)("Warning", "Reason", "100%s"+strings.Repeat("x", 2000))
	}
	if len(recorder.Events) != 1 {
		t.Fatalf("got %d Events, want one, from inside the pod", len(recorder.Events))
	}
	if got, want := <-recorder.Events, "Warning Reason 100%s"+strings.Repeat("x", 1024-5); got != want {
		t.Errorf("got %q, want the note as it was, cut to 1,024 bytes", got)
	}
}
