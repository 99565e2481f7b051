package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/wattpack/wattpack/pkg/apis"
)

// format is the value of --output.
type format string

const (
	formatTable format = "table"
	formatJSON  format = "json"
)

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "table|json" }

func (f *format) Set(text string) error {
	*f = format(text)
	if *f != formatTable && *f != formatJSON {
		return errors.New("want table or json")
	}
	return nil
}

// print writes a command's result: value as JSON, or the page that draw makes of it.
func (a *app) print(value any, draw func(*page)) error {
	if a.format == formatJSON {
		encoder := json.NewEncoder(a.Out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	var p page
	draw(&p)
	_, err := io.WriteString(a.Out, p.String())
	return err
}

// printError writes "wattpack: cause; hint", with any further lines of the cause indented.
func (a *app) printError(err error, hint string) {
	lines := strings.FieldsFunc(err.Error(), func(r rune) bool { return r == '\n' })
	for i, line := range lines {
		lines[i] = plain(strings.TrimSpace(line))
		if i == 0 && hint != "" {
			lines[i] += "; " + hint
		}
	}
	fmt.Fprintln(a.ErrOut, "wattpack:", strings.Join(lines, "\n  "))
}

// percent writes a share, or a dash if it is unknown.
func percent(share apis.Maybe) string {
	if !share.Known {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100*share.Value)
}
