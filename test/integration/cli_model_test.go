package integration

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wattpack/wattpack/pkg/apis"
	"github.com/wattpack/wattpack/pkg/doctor"
	"github.com/wattpack/wattpack/pkg/live"
	"github.com/wattpack/wattpack/test/cluster"
)

func TestAnAppliedModelIsExplainedAndExamined(t *testing.T) {
	f := doctorsPatient(t, cluster.SchedulerName, doctorController)
	configMaps := f.Client.CoreV1().ConfigMaps(apis.Namespace)
	t.Cleanup(func() { _ = configMaps.Delete(context.Background(), apis.ModelConfigMapName, metav1.DeleteOptions{}) })
	data, err := os.ReadFile("../../pkg/cli/testdata/samples.csv")
	f.Must(err)
	samples := cliFile(t, f, data)
	apply := func() {
		if output, status := runCLI(t, f, "qps", "train", "--samples", samples, "--out", filepath.Join(t.TempDir(), "m.json"), "--apply"); status != 0 {
			t.Fatal(output)
		}
	}
	pod := cluster.Pod("job", apis.InferenceProfile, "1", "1Gi", cluster.Label(apis.WorkloadKey, "resnet"))
	f.Create(pod)
	wantFinding(t, f, "model", doctor.Warning, "there is no model")

	apply()
	wantFinding(t, f, "model", doctor.Warning, "resnet lacks middling")
	if e, _ := decodeCLI[live.Explanation](t, f, "explain", "job"); e.Class != "resnet" || e.Best[0] != "hungry" || e.Nodes[0].Prediction == nil {
		t.Errorf("got %+v", e.Explanation)
	}

	_, err = configMaps.Patch(t.Context(), apis.ModelConfigMapName, types.MergePatchType, []byte(`{"data": {"model.json": "{\"version\": 9}"}}`), metav1.PatchOptions{})
	f.Must(err)
	wantFinding(t, f, "model", doctor.Failure, "version 9")
	output, _ := runCLI(t, f, "explain", "job")
	wantMention(t, "explain", output, "QPSRegression is left out")

	// Applying overrides the edit, though another client owns the field by now.
	f.Must(os.WriteFile(samples+".recording.json", []byte(`{"window": "7m0s"}`), 0o600))
	apply()
	wantFinding(t, f, "model", doctor.Warning, "7m0s")
}
