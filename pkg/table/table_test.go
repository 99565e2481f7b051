package table

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// readAll returns each row as NAME=LOAD.
func readAll(text string, required ...string) (rows []string, err error) {
	t, err := Read(strings.NewReader(text), "f.csv", required...)
	if err != nil {
		return nil, err
	}
	err = t.Each(func(row *Row) {
		rows = append(rows, fmt.Sprint(row.Text("name"), "=", row.Number("cpu_load", 0, 100)))
	})
	return rows, err
}

func TestSavedFilesReadLikeCleanOnes(t *testing.T) {
	const clean = "name,cpu_load\na,1.5\nb,20\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline":  strings.TrimSpace(clean),
		"byte-order mark":  "\uFEFF" + clean,
		"UTF-16":           utf16,
		"case and spaces":  " NAME , CPU Load\n a , 1.5 \nb,20\n",
		"quotes":           "\"name\",\"cpu-load\"\n\"a\", \"1.5\"\nb,2e1\n",
		"blank rows":       "\n,\nname,cpu_load\n\na,1.5\n , \nb,20\n\n",
		"extra columns":    ",cpu_load,note,name\n0,1.5,\"x,\ny\",a\n1,20,,b\n",
		"extras, one name": "name,note,cpu_load,note\na,x,1.5,y\nb,,20\n",
		"trailing commas":  "name,cpu_load,,\na,1.5,,\nb,20,\n",
		"semicolons":       strings.ReplaceAll(clean, ",", ";"),
		"tabs":             "name\tnote\tcpu_load\na\t\t1.5\nb\t\t20\n",
		"title":            "Loads\nExported, 2025, March\n\n" + clean,
		"Excel's hint":     "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"joined files":     "name,cpu_load\na,1.5\nName,CPU load\nb,20\n",
		"joined with mark": "\uFEFFname,cpu_load\na,1.5\n\uFEFFname,cpu_load\nb,20\n",
	} {
		for _, required := range [][]string{{"name", "cpu_load"}, nil} {
			if required == nil && name == "extras, one name" {
				continue // with none required, every column counts
			}
			if got, err := readAll(text, required...); err != nil || !slices.Equal(got, []string{"a=1.5", "b=20"}) {
				t.Errorf("%s, requiring %v: got %v, %v", name, required, got, err)
			}
		}
	}
}

func TestFaultsNameTheCauseAndTheLine(t *testing.T) {
	const header = "name,cpu_load\n"
	for text, want := range map[string]string{
		"":                                   "f.csv is empty",
		"Title\nname,load\na,1\n":            "line 2: the header lacks cpu_load",
		"name,cpu_load,CPU load\na,1,2\n":    `line 1: two columns are named "cpu_load"`,
		"name;cpu_load\na;1,5\n":             `line 2, column cpu_load: "1,5" has a decimal comma`,
		header + "a,\"1,5\"\n":               `line 2, column cpu_load: "1,5" has a decimal comma`,
		header + "a,1,5\n":                   "line 2: 3 cells under a header of 2; if numbers have decimal commas",
		header + "a,NaN\n":                   `line 2, column cpu_load: "NaN" is not a number`,
		header + "a,Inf\n":                   "line 2, column cpu_load: Inf is not from 0 to 100",
		header + "a,-1\n":                    "-1 is not from 0 to 100",
		header + "a,1\n\"b,2\nc,3\n":         "line 3: extraneous or missing \"",
		header + "\"a\nb\",1\nc\n":           "line 4, column cpu_load: the cell is empty",
		"Title\r\n\r\n" + header + "\r\na,x": `line 5, column cpu_load: "x" is not a number`,
	} {
		if _, err := readAll(text, "name", "cpu_load"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestDataIsNeverTakenForTheHeader(t *testing.T) {
	for text, want := range map[string]string{
		"name;cpu_load\n1,5;2,5\n": "line 2, column cpu_load: \"2,5\" has a decimal comma",
		"name,cpu_load\na,1,5\n":   "line 2: 3 cells",
		"1,2\n3,4\n":               "has no header",
	} {
		if _, err := readAll(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAnOptionalColumnMustNotBeRepeated(t *testing.T) {
	if _, err := readAll("name,cpu_load,cpu_load\na,1,2", "name"); err == nil || !strings.Contains(err.Error(), "column cpu_load: two columns") {
		t.Errorf("got %v", err)
	}
}

func TestNamesThatLookLikeFormulaeSurviveARoundTrip(t *testing.T) {
	for _, name := range []string{"=1+1", "-a", "@a", "'=a", "'a", "a"} {
		cell := Text(name)
		got, err := readAll("name,cpu_load\n"+cell+",1", "name")
		if err != nil || got[0] != name+"=1" || strings.ContainsAny(cell[:1], "=+-@") {
			t.Errorf("%q is written %q, and read as %v, %v", name, cell, got, err)
		}
	}
}

// endless counts the bytes taken from it.
type endless struct{ taken int }

func (e *endless) Read(p []byte) (int, error) {
	e.taken += len(p)
	return len(p), nil
}

func TestSizeLimits(t *testing.T) {
	var stream endless
	if _, err := Read(io.LimitReader(&stream, 2*maxSize), "f.csv"); err == nil || !strings.Contains(err.Error(), "limit of 128 MiB") || stream.taken > maxSize+1 {
		t.Errorf("a stream: took %d bytes, and got %v", stream.taken, err)
	}
	path := filepath.Join(t.TempDir(), "sparse.csv")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, maxSize+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "limit of 128 MiB") {
		t.Errorf("a file: got %v", err)
	}
	if _, err := readAll(strings.Repeat("a,", 1<<20)); err == nil || !strings.Contains(err.Error(), "line 1 is over the limit of 64 KiB") {
		t.Errorf("a long line: got %.200v", err)
	}
}
