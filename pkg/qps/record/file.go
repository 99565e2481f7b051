package record

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/wattpack/wattpack/internal/atomicfile"
	"github.com/wattpack/wattpack/pkg/qps"
	"github.com/wattpack/wattpack/pkg/table"
)

// A file is a samples file that is being added to.
type file struct {
	path    string
	columns []string
	// held is what it had when it was opened.
	held []qps.Sample
	mu   sync.Mutex
}

// openFile makes a file ready to take rows, so that a fault shows before the first run.
func openFile(path string, recording qps.Recording, notef func(string, ...any)) (*file, error) {
	f := &file{path: path, columns: qps.Columns()}
	info, err := os.Stat(path)
	empty := err == nil && info.Size() == 0
	fresh := empty || errors.Is(err, fs.ErrNotExist)
	if fresh {
		err = f.write(encode(f.columns))
	} else {
		f.held, err = qps.ReadSamples(path)
	}
	if err != nil {
		return nil, err
	}
	if err := f.saveRecording(recording, notef); err != nil || fresh {
		return f, err
	}
	return f, f.matchColumns(notef)
}

// saveRecording notes how readings are taken, unless the samples held were taken otherwise.
func (f *file) saveRecording(recording qps.Recording, notef func(string, ...any)) error {
	path := qps.RecordingPath(f.path)
	data, err := os.ReadFile(path)
	switch {
	case len(f.held) == 0:
	case errors.Is(err, fs.ErrNotExist):
		notef("There is no %s, so the samples held are taken to have the present telemetry settings.", path)
	case err != nil:
		return err
	default:
		var earlier qps.Recording
		if err := json.Unmarshal(data, &earlier); err != nil {
			return fmt.Errorf("%s is damaged: %w; remove it if the telemetry settings have not changed", path, err)
		}
		if earlier != recording {
			return fmt.Errorf("%s was recorded with %+v, and wattpack.yaml has %+v; restore those settings, or give another --out", f.path, earlier, recording)
		}
		return nil
	}
	data, err = json.MarshalIndent(recording, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}

// matchColumns takes on the file's own columns, and converts a file that comma-separated UTF-8
// rows cannot extend.
func (f *file) matchColumns(notef func(string, ...any)) error {
	data, err := os.ReadFile(f.path)
	if err != nil {
		return err
	}
	t, err := table.Read(bytes.NewReader(data), f.path, "workload", "device", "qps")
	if err != nil {
		return err
	}
	f.columns = slices.Concat(t.Columns, slices.DeleteFunc(qps.Columns(), t.Has))
	first, _, _ := bytes.Cut(data, []byte("\n"))
	commaSeparated := bytes.Count(first, []byte(",")) == len(f.columns)-1
	hasEveryColumn := len(f.columns) == len(t.Columns)
	isUTF16 := bytes.ContainsRune(data, 0)
	if commaSeparated && hasEveryColumn && !isUTF16 {
		if bytes.HasSuffix(data, []byte("\n")) {
			return f.write(nil)
		}
		return f.write([]byte("\n"))
	}
	rows := [][]string{f.columns}
	err = t.Each(func(row *table.Row) {
		rows = append(rows, f.cells(func(column string) string { return escapeCell(row.Optional(column)) }))
	})
	if err != nil {
		return err
	}
	notef("%s is rewritten with commas and every column; the original is %[1]s.bak.", f.path)
	if err := os.WriteFile(f.path+".bak", data, 0o644); err != nil {
		return err
	}
	return atomicfile.Write(f.path, encode(rows...), 0o644)
}

// escapeCell makes a cell safe to write, so that no spreadsheet takes it for a formula. A negative number stays a
// number.
func escapeCell(cell string) string {
	if _, err := strconv.ParseFloat(cell, 64); err == nil {
		return cell
	}
	return table.Text(cell)
}

func (f *file) cells(cell func(column string) string) (cells []string) {
	for _, column := range f.columns {
		cells = append(cells, cell(column))
	}
	return cells
}

func (f *file) add(sample qps.Sample) error {
	return f.write(encode(f.cells(func(column string) string {
		if i := slices.Index(qps.Columns(), column); i >= 0 {
			return sample.Cells()[i]
		}
		return ""
	})))
}

// write appends in one call, so that an interruption leaves no half of a row.
func (f *file) write(data []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = out.Write(data)
	return errors.Join(err, out.Sync(), out.Close())
}

func (f *file) samplesOf(workload, device string) []qps.Sample {
	return slices.DeleteFunc(slices.Clone(f.held), func(s qps.Sample) bool { return s.Workload != workload || s.Device != device })
}

func encode(rows ...[]string) []byte {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // A buffer cannot fail.
	return text.Bytes()
}
