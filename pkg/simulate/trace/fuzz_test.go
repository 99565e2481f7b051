package trace_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wattpack/wattpack/pkg/simulate/trace"
)

// A trace that is accepted survives being written and read again.
func FuzzTrace(f *testing.F) {
	f.Add([]byte("name,arrival_s,duration_s,cpu,memory,kind,usage,startup_s,deadline_s\na,0,10,500m,1Gi,service,0.5,2,99\n'=b,1.5,3,2,64Mi,job,,,\n"))
	f.Add([]byte("A title\r\nName;Arrival S;Duration S;CPU;Memory\r\n\"a b\";0;1;1;1e9\r\n"))
	path := filepath.Join(f.TempDir(), "trace.csv")
	f.Fuzz(func(t *testing.T, data []byte) {
		load := func(data []byte) ([]trace.Pod, error) {
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			return trace.Read(path)
		}
		pods, err := load(data)
		var written bytes.Buffer
		if err != nil || trace.Write(&written, pods) != nil {
			return
		}
		if again, err := load(written.Bytes()); err != nil || !slices.Equal(again, pods) {
			t.Errorf("%+v is read back as %+v, %v", pods, again, err)
		}
	})
}
